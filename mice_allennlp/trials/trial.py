"""A row with the model's answer, a change to it, and what the model made of that."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.explanation import Explanation, probability
from mice_allennlp.labels.multi_label import opposite
from mice_allennlp.probes import Variant
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials import recording


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoredRow(Case):
    answer: Prediction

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

    def errs_toward(self, label: str) -> bool:
        return any(given == label for _, given in self.errors)

    def knows(self, label: str) -> bool:
        """Questions differ in how many options they have."""
        return label in self.answer.probs or bool(self.answer.head.thresholds)

    def probability(self, label: str) -> float:
        return probability(label, self.answer.probs) if self.knows(label) else 0.0

    def record(self) -> Explanation:
        return recording.with_original(recording.record_of(self), self.answer)


class Trial(NamedTuple):
    """The label should `stay` or `move`, if anything is expected."""

    row: ScoredRow
    variant: Variant
    probe: str | None
    expects: str | None = None

    @property
    def example(self) -> Example:
        return self.row.example.with_text(self.variant.edit.text)


@dataclass(frozen=True)
class Result:
    trial: Trial
    answer: Prediction

    @property
    def row(self) -> ScoredRow:
        return self.trial.row

    @property
    def contrast(self) -> str:
        """The other label that the model now gives, or else comes nearest to."""
        return self.answer.nearest(self.row.answer.others)

    @property
    def fixed(self) -> list[tuple[str, str]]:
        """Of the row's errors."""
        return [error for error in self.row.errors if self.answer.gives(error[0])]

    @cached_property
    def record(self) -> Explanation:
        row, (edit, group, from_group), probe, expects = self.trial
        start = replace(
            row.record(), probe=probe, expects=expects, group=group, from_group=from_group
        )
        return recording.with_edit(start, edit, self.answer, self.contrast, row.gold_labels)
