"""The rows that the model learned from, which is where a shortcut comes from."""

from collections import Counter
from collections.abc import Iterable, Iterator
from operator import length_hint
from random import Random
from typing import NamedTuple

from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, at
from mice_allennlp.tasks import Task
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.recording import MAX_ROW_CHARACTERS

# In characters, for the rows that suggest cues. The counts are of all rows.
_SAMPLE = 1_500_000


class Labelled(NamedTuple):
    text: str
    gold: tuple[str, ...]


class LabelledRows:
    """The text and the gold labels of each row, which are read anew at each pass."""

    def __init__(self, source: Iterable[tuple[int, PlacedRow]], task: Task) -> None:
        self._source, self._task = source, task

    def __iter__(self) -> Iterator[Labelled]:
        for _, (place, row) in self._source:
            with at(place):
                case = Case.read(self._task, row)
            yield Labelled(case.example.text[:MAX_ROW_CHARACTERS], case.gold)

    def __length_hint__(self) -> int:
        return length_hint(self._source)


class TrainingRows(LabelledRows):
    """Making one reads them all, so that a damaged line shows at once. Only a sample is kept."""

    def __init__(
        self, source: Iterable[tuple[int, PlacedRow]], name: str, task: Task, seed: int
    ) -> None:
        super().__init__(source, task)
        self.sizes: Counter[str] = Counter()
        self.rows, self._hashes, characters = 0, set(), 0
        for row in self:
            self.rows += 1
            self.sizes.update(row.gold)
            self._hashes.add(hash(row.text.strip()))
            characters += len(row.text)
        if not self.sizes:
            raise MiceError(
                f"{name}: no training row has a label. Name its key, which must be the same as in "
                f"the audited rows: {option('task.label_field', 'KEY')}."
            )
        rng = Random(seed)
        self.sample = [row for row in self if row.gold and rng.random() * characters <= _SAMPLE]

    def __contains__(self, text: str) -> bool:
        return hash(text.strip()) in self._hashes
