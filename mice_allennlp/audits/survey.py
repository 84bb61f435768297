"""One pass over all the rows. It counts, and keeps the errors and samples of a fixed size."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random
from statistics import fmean

from more_itertools import chunked

from mice_allennlp.audits.tally import Slices, Tally
from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.labels.multi_label import on_and_off
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports.no_results import NoResults
from mice_allennlp.reports.progress import tracked
from mice_allennlp.tasks import Task
from mice_allennlp.tasks.case import Case
from mice_allennlp.tasks.task import characters
from mice_allennlp.trials import recording
from mice_allennlp.trials.scoring import AT_ONCE, Scoring
from mice_allennlp.trials.trial import ScoredRow

_SUGGESTING_SHARE = 0.4
_MOST_SUGGESTING, _MOST_TESTING = 1000, 1500


class _Sample:
    """The rows with the lowest lots. One lot is kept once."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._rows: dict[float, ScoredRow] = {}

    def add(self, lot: float, row: ScoredRow) -> None:
        self._rows.setdefault(lot, row)
        if len(self._rows) > self._size:
            del self._rows[max(self._rows)]

    def rows(self) -> list[ScoredRow]:
        return [self._rows[lot] for lot in sorted(self._rows)]


class Survey:
    """
    `suggesting` rows suggest cues, and `testing` rows test them. A row's inputs decide its part,
    so that no copy of it is in the other, and every model has the same parts. Each sample is in a
    random order. `slices` names the columns to count by.
    """

    def __init__(
        self,
        rows: Iterable[tuple[int, PlacedRow]],
        task: Task,
        scoring: Scoring,
        seed: int,
        slices: Sequence[str] = (),
    ) -> None:
        self.task, self.scoring = task, scoring
        self.rows = self.skipped = self.too_long = 0
        self.failed, self.tally, self.slices = NoResults("failed"), Tally(), Slices(slices)
        self.errors: list[ScoredRow] = []
        suggesting, testing = _Sample(_MOST_SUGGESTING), _Sample(_MOST_TESTING)
        for chunk in chunked(tracked("Scoring the rows", rows), AT_ONCE):
            for row in self._scored(chunk):
                lots = Random(ascii([seed, dict(row.example.inputs)]))
                part = suggesting if lots.random() < _SUGGESTING_SHARE else testing
                part.add(lots.random(), row)
                self.tally.add(row)
                self.slices.add(row)
                self.errors += [row] * bool(row.errors)
        Random(seed).shuffle(self.errors)
        self.failed_calls = scoring.failures
        self.suggesting, self.testing = suggesting.rows(), testing.rows()
        self.sample = self.testing + self.suggesting
        if not self.sample:
            cause = [*self.failed.lines(), "Every text is empty or too long."][0]
            raise MiceError(f"no row could be scored. {cause}")
        self.characters = fmean(characters(row.example) for row in self.sample)
        self.is_one_text = len(self.sample[0].example.inputs) == 1
        names = list(dict.fromkeys(label for row in self.sample for label in row.answer.probs))
        self.labels = on_and_off(names) if task.multi_label else names

    def affordable(self, budget: float, least: int, most: int) -> int:
        """How many rows have `budget` characters. A model's time goes by the length of its text."""
        return int(min(most, max(least, budget / self.characters)))

    def _scored(self, chunk: list[tuple[int, PlacedRow]]) -> Iterable[ScoredRow]:
        scoring, read = self.scoring, [Case.read(self.task, row, i) for i, (_, row) in chunk]
        cases = [case for case in read if not recording.refusal(case.example)]
        self.rows += len(read)
        self.skipped += len(read) - len(cases)
        self.too_long += sum(characters(c.example) > recording.MAX_ROW_CHARACTERS for c in read)
        for case, answer in zip(cases, scoring.predict([c.example for c in cases]), strict=True):
            if answer:
                yield ScoredRow(case.index, case.row, case.example, answer, case.gold)
            else:
                scoring.predict([case.example])  # For its own message.
                self.failed.add(replace(recording.record_of(case), message=scoring.last_failure))
