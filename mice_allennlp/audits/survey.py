"""One pass over all the rows. It counts, and keeps the errors and samples of a fixed size."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from random import Random
from statistics import fmean

from more_itertools import chunked

from mice_allennlp.audits.tally import Slices, Tally
from mice_allennlp.explanation import Explanation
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
    random order. `slices` names the columns to count by. `keep` gets a record of each labelled row.
    """

    def __init__(
        self,
        cases: Iterable[Case],
        task: Task,
        scoring: Scoring,
        seed: int,
        slices: Sequence[str],
        keep: Callable[[list[Explanation]], None] | None,
    ) -> None:
        self.task, self.scoring = task, scoring
        self.rows = self.skipped = self.too_long = 0
        self.failed, self.tally, self.slices = NoResults("failed"), Tally(), Slices(slices)
        self.errors: list[ScoredRow] = []
        suggesting, testing = _Sample(_MOST_SUGGESTING), _Sample(_MOST_TESTING)
        for chunk in chunked(tracked("Scoring the rows", cases), AT_ONCE):
            rows = self._scored(chunk)
            if keep:
                keep([_record(row) for row in rows if row.gold])
            for row in rows:
                lots = Random(ascii([seed, dict(row.example.inputs)]))
                part = suggesting if lots.random() < _SUGGESTING_SHARE else testing
                part.add(lots.random(), row)
                self.tally.add(row)
                self.slices.add(row)
                self.errors += [row] * bool(row.errors)
        Random(seed).shuffle(self.errors)
        self.suggesting, self.testing = suggesting.rows(), testing.rows()
        self.sample = self.testing + self.suggesting
        if not self.sample:
            cause = [*self.failed.lines(), "Every text is empty or too long."][0]
            raise MiceError(f"no row could be scored. {cause}")
        self.characters = fmean(characters(row.example) for row in self.sample)
        self.is_one_text = len(self.sample[0].example.inputs) == 1
        # A label alone tells less than a probability, so it takes more rows.
        self.scale = 1 if scoring.classifier.has_probabilities else 2
        names = list(dict.fromkeys(label for row in self.sample for label in row.answer.probs))
        self.labels = on_and_off(names) if task.multi_label else names

    def affordable(self, budget: float, least: int, most: int) -> int:
        """How many rows have `budget` characters. A model's time goes by the length of its text."""
        return int(min(most, max(least, budget / self.characters)))

    def _scored(self, chunk: list[Case]) -> list[ScoredRow]:
        cases = [case for case in chunk if not recording.refusal(case.example)]
        self.rows += len(chunk)
        self.skipped += len(chunk) - len(cases)
        self.too_long += sum(characters(c.example) > recording.MAX_ROW_CHARACTERS for c in chunk)
        rows = self.scoring.rows(cases)
        for case in cases:
            if cause := self.scoring.failed.get(case.index):
                self.failed.add(replace(recording.record_of(case), message=cause))
        return rows


def _record(row: ScoredRow) -> Explanation:
    """Every label of a multi-label model is a part of its answer."""
    return row.record() if row.answer.head.thresholds else recording.with_few_labels(row.record())
