"""The remedies and the refitter that the settings name, or else those that suit the model."""

from typing import Any

from mice_allennlp.components import build, resolved
from mice_allennlp.config.settings import RepairSettings
from mice_allennlp.findings.repair import CONTROL
from mice_allennlp.refitters import FunctionRefitter, Original, Refitter
from mice_allennlp.remedies import Remedy

# The first is the one whose rows are written where no model can be refitted.
_USUAL = ("spread", "remove", "swap", "reweight")
# Fine-tuning is slow, and a model forgets a cue only from rows that have it.
_TO_FINE_TUNE = ("spread", "swap")


def named_remedies(settings: RepairSettings) -> dict[str, Remedy]:
    """By their types, which are numbered if one comes twice."""
    found: dict[str, Remedy] = {}
    for number, given in enumerate(settings.remedies or (), 1):
        kind = (config := resolved(Remedy, given, "repair.remedies"))["type"]
        found[f"{kind}_{number}" if kind in found else kind] = build(
            Remedy, config, "repair.remedies"
        )
    return found


def remedies(named: dict[str, Remedy], refitter: Refitter | None) -> dict[str, Remedy]:
    """The control comes first, so that it wins a tie."""
    usual = _TO_FINE_TUNE if refitter and not refitter.starts_afresh else _USUAL
    tried = named or {name: Remedy.by_name(name)() for name in usual}
    return {CONTROL: Remedy.by_name(CONTROL)(), **tried} if refitter else tried


def named_refitter(settings: RepairSettings, function: Any = None) -> Refitter | None:
    if function is not None:
        return FunctionRefitter(function)
    given = {"type": "function"} if "path" in settings.refitter else {}
    return _built({**given, **settings.refitter}) if given or "type" in settings.refitter else None


def suited_refitter(settings: RepairSettings, original: Original) -> Refitter | None:
    """A user's own class, which is registered last, comes before ours."""
    kinds = reversed(Refitter.list_available())
    kind = next((x for x in kinds if Refitter.resolve_class_name(x)[0].suits(original)), None)
    return _built({"type": kind, **settings.refitter}) if kind else None


def _built(config: dict[str, Any]) -> Refitter:
    return build(Refitter, resolved(Refitter, config, "repair.refitter"), "repair.refitter")
