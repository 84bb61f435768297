from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.explanation import Explanation, probability
from mice_allennlp.labels.multi_label import opposite
from mice_allennlp.probes import Variant
from mice_allennlp.tasks import Example, Row
from mice_allennlp.trials import recording


@dataclass(frozen=True, eq=False)
class ScoredRow:
    """A row with the model's answer. `gold` has `X` or `not X` for each label of a multi-label."""

    index: int
    row: Row
    example: Example
    answer: Prediction
    gold: tuple[str, ...]

    @property
    def text(self) -> str:
        return self.example.text

    @cached_property
    def errors(self) -> list[tuple[str, str]]:
        """Each gold label that the model misses, with what it gives instead."""
        answer = self.answer
        return [
            (label, opposite(label, answer.probs) if answer.head.thresholds else answer.label)
            for label in self.gold
            if not answer.gives(label)
        ]

    def knows(self, label: str) -> bool:
        """Questions differ in how many options they have."""
        return label in self.answer.probs or bool(self.answer.head.thresholds)

    def probability(self, label: str) -> float:
        return probability(label, self.answer.probs) if self.knows(label) else 0.0

    def record(self) -> Explanation:
        gold = self.gold[0] if len(self.gold) == 1 else None
        start = recording.new_record(self.row, self.index, self.example, gold)
        return recording.with_original(start, self.answer)


class Trial(NamedTuple):
    """The label should `stay` or `move`, if anything is expected. `label` is the one at issue."""

    row: ScoredRow
    variant: Variant
    probe: str
    expects: str | None = None
    label: str | None = None

    @property
    def example(self) -> Example:
        return self.row.example.with_text(self.variant.edit.text)

    def result(self, after: Prediction) -> "Result":
        row, (edit, group, from_group) = self.row, self.variant
        record = replace(
            row.record(), probe=self.probe, expects=self.expects, group=group, from_group=from_group
        )
        contrast = after.nearest(row.answer.others)
        record = recording.with_edit(record, edit, after, contrast)
        record = recording.with_contrast(record, contrast, set(row.gold) or None)
        is_right = all(map(after.gives, row.gold)) if row.gold else None
        fixed = {error for error in row.errors if after.gives(error[0])}
        return Result(row, recording.with_few_labels(record, self.label), is_right, fixed)


class Result(NamedTuple):
    """The record is as `mice-probe` would write it. `fixed` are those of the row's errors."""

    row: ScoredRow
    record: Explanation
    is_right: bool | None
    fixed: set[tuple[str, str]]
