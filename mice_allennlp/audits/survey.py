"""One pass over all the rows. It counts, and keeps samples of a fixed size."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from statistics import fmean

from more_itertools import chunked

from mice_allennlp import recording
from mice_allennlp.audits.model import AT_ONCE, Model
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.explanation import Explanation, probability
from mice_allennlp.labels.multi_label import NOT, opposite
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports.no_results import NoResults
from mice_allennlp.reports.progress import tracked
from mice_allennlp.tasks import Example, Row, Task
from mice_allennlp.tasks.case import Case
from mice_allennlp.tasks.task import characters

_SUGGESTING_SHARE = 0.4
_MOST_SUGGESTING, _MOST_TESTING, _MOST_ERRORS = 1000, 1500, 500


@dataclass(frozen=True, eq=False)
class Scored:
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


class _Sample:
    """The rows with the lowest lots. One lot is kept once."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._rows: dict[float, Scored] = {}

    def add(self, lot: float, row: Scored) -> None:
        self._rows.setdefault(lot, row)
        if len(self._rows) > self._size:
            del self._rows[max(self._rows)]

    def rows(self) -> list[Scored]:
        return [self._rows[lot] for lot in sorted(self._rows)]


class Survey:
    """
    `suggesting` rows suggest cues, and `testing` rows test them. A row's inputs decide its part,
    so that no copy of it is in the other. Each sample is in a random order.
    """

    def __init__(self, rows: Iterable[tuple[int, PlacedRow]], task: Task, model: Model, seed: int):
        self.task, self.model = task, model
        self.rows = self.skipped = self.labelled = self.wrong = 0
        self.failed = NoResults("failed")
        self.confusions: Counter[tuple[str, str]] = Counter()
        suggesting, testing = _Sample(_MOST_SUGGESTING), _Sample(_MOST_TESTING)
        errors = _Sample(_MOST_ERRORS)
        for chunk in chunked(tracked("Scoring the rows", rows), AT_ONCE):
            for row in self._scored(chunk):
                lots = Random(ascii([seed, dict(row.example.inputs)]))
                part = suggesting if lots.random() < _SUGGESTING_SHARE else testing
                part.add(lots.random(), row)
                self.labelled += bool(row.gold)
                self.confusions.update(row.errors)
                if row.errors:
                    self.wrong += 1
                    errors.add(Random(ascii([seed, row.index])).random(), row)
        self.suggesting, self.testing = suggesting.rows(), testing.rows()
        self.errors, self.sample = errors.rows(), self.testing + self.suggesting
        if not self.sample:
            cause = [*self.failed.lines(), "Every text is empty or too long."][0]
            raise MiceError(f"no row could be scored. {cause}")
        self.characters = fmean(characters(row.example) for row in self.sample)
        names = list(dict.fromkeys(label for row in self.sample for label in row.answer.probs))
        self.labels = names + [NOT + name for name in names if task.multi_label]

    def affordable(self, budget: float, least: int, most: int) -> int:
        """How many rows have `budget` characters. A model's time goes by the length of its text."""
        return int(min(most, max(least, budget / self.characters)))

    def _scored(self, chunk: list[tuple[int, PlacedRow]]) -> Iterable[Scored]:
        model, read = self.model, (Case.read(self.task, row, index) for index, (_, row) in chunk)
        cases = [case for case in read if not recording.refusal(case.example)]
        self.rows += len(chunk)
        self.skipped += len(chunk) - len(cases)
        for case, answer in zip(cases, model.predict([c.example for c in cases]), strict=True):
            if answer:
                yield Scored(case.index, case.row, case.example, answer, case.gold)
            else:
                model.predict([case.example])  # For its own message.
                self.failed.add(replace(recording.record_of(case), message=model.last_failure))
