"""The refitter and the remedies that the settings name, or else those that suit the model."""

from typing import Any

from mice_allennlp.components import build, resolved
from mice_allennlp.config.settings import RepairSettings
from mice_allennlp.findings.repair import CONTROL
from mice_allennlp.refitters import FunctionRefitter, Original, Refitter
from mice_allennlp.remedies import Control, Remedy

# The first is the one whose rows are written where no model can be refitted.
_USUAL = ("spread", "remove", "swap", "reweight")
# Fine-tuning is slow, and a model forgets a cue only from many rows that have it.
_TO_FINE_TUNE = ("spread",)


def refitter(settings: RepairSettings, original: Original, function: Any = None) -> Refitter | None:
    """A user's own class, which is registered last, comes before ours."""
    if function is not None:
        return FunctionRefitter(function)
    kinds = reversed(Refitter.list_available())
    suited = (x for x in kinds if Refitter.resolve_class_name(x)[0].suits(original))
    kind = "function" if "path" in settings.refitter else next(suited, None)
    if not (given := {"type": kind, **settings.refitter})["type"]:
        return None
    return build(Refitter, resolved(Refitter, given, "repair.refitter"), "repair.refitter")


def remedies(settings: RepairSettings, refitter: Refitter | None) -> dict[str, Remedy]:
    """By their types, which are numbered if one comes twice. The control is first, to win a tie."""
    usual = _TO_FINE_TUNE if refitter and not refitter.starts_afresh else _USUAL
    found: dict[str, Remedy] = {}
    for number, given in enumerate(settings.remedies or usual, 1):
        kind = (config := resolved(Remedy, given, "repair.remedies"))["type"]
        name = f"{kind}_{number}" if kind in found else kind
        found[name] = build(Remedy, config, "repair.remedies")
    return {CONTROL: Control(), **found} if refitter else found
