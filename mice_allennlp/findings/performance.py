"""How two models do on the same labelled rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from more_itertools import map_reduce
from msgspec import Struct

from mice_allennlp.findings.intervals import shift_interval
from mice_allennlp.findings.worst import Worst
from mice_allennlp.labels.multi_label import off
from mice_allennlp.labels.names import fold


class Answer(NamedTuple):
    """What a model says of a row. A `Prediction` will do in its place."""

    given: Collection[str]
    probs: Mapping[str, float]


class Compared(NamedTuple):
    """One row, with the answers of both models. `slices` are its columns with their values."""

    gold: Collection[str]
    before: Any
    after: Any
    slices: Collection[tuple[str, str]] = ()


class Paired(Struct, frozen=True):
    """A share of the same `rows` under two models. The 95% `interval` is that of the change."""

    rows: int
    before: float
    after: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool, bool]]) -> "Paired":
        before, after = np.array(list(pairs), float).T
        low, high = shift_interval(after - before, 1)
        return cls(len(before), float(before.mean()), float(after.mean()), (low, high))

    @property
    def change(self) -> float:
        return round(self.after - self.before, 9)

    @property
    def is_clear(self) -> bool:
        return not self.interval[0] <= 0 <= self.interval[1]


class LabelChange(Struct):
    """
    `false_alarms` are among the rows of the other labels. For `at_equal_recall`, which only two
    labels have, the second model's threshold is moved until its recall is the first one's.
    """

    label: str
    recall: Paired | None
    false_alarms: Paired | None
    at_equal_recall: Paired | None = None


class SliceChange(Struct):
    column: str
    value: str
    accuracy: Paired
    labels: list[LabelChange]


class Performance(Struct):
    """The labels and the slices that lose most come first."""

    accuracy: Paired
    labels: list[LabelChange]
    slices: list[SliceChange] = []

    @classmethod
    def of(cls, rows: Iterable[Compared]) -> "Performance | None":
        """There is none without gold labels."""
        if not (labelled := [row for row in rows if row.gold]):
            return None
        held = ((column, value, row) for row in labelled for column, value in row.slices)
        slices = []
        for group in map_reduce(held, lambda each: (each[0], fold(each[1]))).values():
            (column, value, _), own = group[0], [row for *_, row in group]
            slices.append(SliceChange(column, value, accuracy(own), _labels(own)))
        slices.sort(key=lambda each: (each.accuracy.change, each.column, each.value))
        return cls(accuracy(labelled), _labels(labelled), slices)

    def largest_drop(self) -> Worst:
        """In accuracy, or in a label's recall."""
        drops = [
            Worst(-each.recall.change, f'the drop in the recall of "{each.label}"')
            for each in self.labels
            if each.recall
        ]
        overall = Worst(max(0.0, -self.accuracy.change), "the drop in accuracy")
        return max([overall, *drops], key=lambda each: each.rate)


def is_right(gold: Collection[str], answer: Any) -> bool:
    return all(label in answer.given for label in gold)


def accuracy(rows: Iterable[Compared]) -> Paired:
    return Paired.of((is_right(x.gold, x.before), is_right(x.gold, x.after)) for x in rows)


def _labels(rows: Sequence[Compared]) -> list[LabelChange]:
    """A multi-label model's `not X` is no label: its recall is told as the false alarms of `X`."""
    named = {name for row in rows for name in (*row.gold, *row.before.given, *row.after.given)}
    scored = {name for row in rows for name in row.before.probs}
    is_multi_label = any(len(row.gold) > 1 for row in rows)
    names = named - set(map(off, named | scored)) if is_multi_label else named
    has_two = len(names | scored) == 2 and not is_multi_label
    found = []
    for name in sorted(names):
        own, others = ([x for x in rows if (name in x.gold) == has] for has in (True, False))
        equal = _at_equal_recall(name, own, others) if has_two else None
        found.append(LabelChange(name, _given(name, own), _given(name, others), equal))
    return sorted(found, key=lambda each: each.recall.change if each.recall else 0)


def _given(label: str, rows: Sequence[Compared]) -> Paired | None:
    pairs = [(label in row.before.given, label in row.after.given) for row in rows]
    return Paired.of(pairs) if pairs else None


def _at_equal_recall(
    label: str, own: Sequence[Compared], others: Sequence[Compared]
) -> Paired | None:
    """A model that gives only labels has no threshold to move."""
    scores, rest = ([row.after.probs.get(label) for row in part] for part in (own, others))
    caught = sum(label in row.before.given for row in own)
    if not (caught and others) or None in (seen := {*scores, *rest}) or len(seen) <= 2:
        return None
    threshold = sorted(scores)[-caught]
    return Paired.of(
        (label in row.before.given, score >= threshold)
        for row, score in zip(others, rest, strict=True)
    )
