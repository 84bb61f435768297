"""The scores on a record's card: of its edit, of each alternative, and of both compared models."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from mice_allennlp.explanation import Explanation, by_probability, rounded
from mice_allennlp.labels.multi_label import Switch

# Of more labels than this, only those that matter are shown at first.
_FEW_LABELS = 5
# A label that the record does not name matters if it is among the likeliest, with this score.
_LIKELIEST, _LIKELY = 3, 0.1
_ROUNDS_TO_ZERO = 0.005


class Scores(NamedTuple):
    """Each label with a text for each model. `zeros` counts the labels that are left out."""

    shown: dict[str, list[str]]
    folded: dict[str, list[str]]
    zeros: int


def models(record: Explanation) -> list[Explanation]:
    """
    The record as each model scored it, the first one first. A comparison that release 2 or 3
    stored has only the first model's status and label.
    """
    if not record.first_model:
        return [record]
    scores = ("original_probs", "edited_probs", "original_value", "edited_value")
    first = _with(record, record.first_model, "status", "original_label", *scores)
    aim = None if record.probe else record.contrast_label
    first.contrast_label = record.first_model.get("contrast_label", aim)
    return [first, record]


def alternatives(record: Explanation) -> list[Explanation]:
    keys = ("changes", "edited_probs", "edited_value", "minimality", "verdict", "narrow")
    return [_with(record, each, *keys) for each in record.alternatives]


def _with(record: Explanation, values: Mapping[str, Any], *keys: str) -> Explanation:
    own: dict[str, Any] = {key: values.get(key) for key in keys}
    return replace(record, alternatives=[], **own)


def of(record: Explanation) -> Scores:
    sides, labels = models(record), record.original_probs or {}
    if record.original_value is not None:
        outputs = [_moved(x.original_value, x.edited_value, "{:.4g}".format) for x in sides]
        return Scores({"output": outputs}, {}, 0)
    pairs = [(side.original_probs or {}, side.edited_probs or {}) for side in sides]

    def texts(wanted: list[str]) -> dict[str, list[str]]:
        return {
            record.label_name(x): [_moved(old.get(x), new.get(x), rounded) for old, new in pairs]
            for x in wanted
        }

    if len(labels) <= _FEW_LABELS:
        return Scores(texts([*labels]), {}, 0)
    peaks = {x: max(probs.get(x, 0) for pair in pairs for probs in pair) for x in labels}
    ranked = by_probability(peaks)
    matter = {x for side in sides for x in _named(side)}
    matter |= {x for x in ranked[:_LIKELIEST] if peaks[x] >= _LIKELY}
    shown = [x for x in ranked if x in matter]
    folded = [x for x in ranked if x not in matter and peaks[x] >= _ROUNDS_TO_ZERO]
    return Scores(texts(shown), texts(folded), len(labels) - len(shown) - len(folded))


def _named(record: Explanation) -> Iterator[str]:
    """The labels that the record is about, and any other that its edit leads to or turns off."""
    before, after = record.original_probs or {}, record.edited_probs or {}
    for name in filter(None, (record.original_label, record.contrast_label, record.gold_label)):
        yield Switch.named(name, before).label
    yield from by_probability(after)[:1]
    for label, level in (record.thresholds or {}).items():
        if label in after and (before[label] > level) != (after[label] > level):
            yield label


def _moved(before: float | None, after: float | None, written: Callable[[float], str]) -> str:
    return " → ".join(written(each) for each in (before, after) if each is not None) or "–"
