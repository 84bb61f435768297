"""The commands' flags as keywords for Python, and the settings that they stand for."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from os import PathLike
from typing import Any, TypedDict

from mice_allennlp.messages.errors import MiceError, quoted


class PredictorKeywords(TypedDict, total=False):
    """How to load the predictor. `predictor_name` is `--predictor`."""

    threshold: float | Mapping[str, float]
    prompt: str
    template: str
    endpoint: str
    predictor_name: str
    cuda_device: int


class RowKeywords(TypedDict, total=False):
    """How to read the rows."""

    field: str
    label_field: str
    describe: Mapping[Any, str]
    language: str
    seed: int
    row_timeout: float


class AimKeywords(TypedDict, total=False):
    """What may change. `only` takes words, or `{"words": [...], "spans": [...]}`."""

    protect_pattern: str | Sequence[str]
    only: Any
    only_pattern: str | Sequence[str]


class RunKeywords(PredictorKeywords, RowKeywords, total=False):
    """Those of every function that runs a predictor over rows."""

    limit: int
    sample: int


class ProbeKeywords(RunKeywords, AimKeywords, total=False):
    """With those for what may change."""

    protect: Any


class CallKeywords(RowKeywords, AimKeywords, total=False):
    """Those that may differ from one call of an `Explainer` to the next."""

    find: str
    contrast: str
    min_probability: float
    allow_offensive: bool
    avoid: str | Sequence[str]
    max_calls: int
    alternatives: int
    rows_at_once: int


class ExplainKeywords(CallKeywords, total=False):
    """With the two that `explain` also takes by position."""

    contrast_label: str | int
    protect: Any


class LoadKeywords(PredictorKeywords, ExplainKeywords, total=False):
    """Those of `Explainer.load`."""

    method: str
    editor_endpoint: str


class TuneKeywords(RunKeywords, total=False):
    """Those of `tune_editor`."""

    method: str
    editor: str | PathLike
    editor_endpoint: str


_OF_LOAD = ("editor", "labels", "config", "overrides")
# The setting for each keyword, and for each argument of a command.
SETTINGS = {
    **{name: name for name in (*LoadKeywords.__annotations__, "train_data")},
    **{x: f"classifier.{x}" for x in ("labels", "threshold", "prompt", "template", "endpoint")},
    **{x: f"searcher.{x}" for x in ("min_probability", "max_calls", "alternatives")},
    **{x: f"task.{x}" for x in ("field", "label_field")},
    **{x: f"data.{x}" for x in ("reader", "split", "encoding", "limit", "sample")},
    **{f"{x}_pattern": f"{x}.patterns" for x in ("protect", "only")},
    "predictor": "classifier.path",
    "predictor_name": "classifier.predictor",
    "data": "data.path",
    "editor": "editor.path",
    "editor_endpoint": "editor.endpoint",
    "cues": "audit.cues",
    "rows_per_cue": "audit.rows",
    "remedy": "repair.remedies",
    "train_function": "repair.refitter.path",
    **{x: f"audit.{x}s" for x in ("shortcut", "reason", "slice")},
}


def check_keywords(given: Collection[str], allowed: Any) -> None:
    """`allowed` is one of this module's classes."""
    known = list(allowed.__annotations__)
    for name in given:
        if name in known:
            continue
        if allowed is ExplainKeywords and name in (*LoadKeywords.__annotations__, *_OF_LOAD):
            raise MiceError(f"{name}= says how the models load. Give it to Explainer.load.")
        close = get_close_matches(name, known, 1)
        fix = f"Did you mean {close[0]}=?" if close else f"The keywords are {quoted(known)}."
        raise MiceError(f"there is no keyword {name}=. {fix}")


def keyword_layers(keywords: Mapping[str, Any], allowed: Any) -> list[dict[str, Any]]:
    check_keywords(keywords, allowed)
    return layers_of(keywords)


def layers_of(values: Mapping[str, Any]) -> list[dict[str, Any]]:
    """For `merged`. `None` sets nothing. Patterns add to words, so they get their own layers."""
    layer = {SETTINGS[name]: value for name, value in values.items() if value is not None}
    patterns = [{key: layer.pop(key)} for key in list(layer) if key.endswith(".patterns")]
    return [layer, *patterns]


def layer_of(name: str, value: Any) -> dict[str, Any]:
    return {SETTINGS[name]: value}
