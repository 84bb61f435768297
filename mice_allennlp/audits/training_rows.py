"""The rows that the model learned from, which is where a shortcut comes from."""

from collections import Counter
from collections.abc import Iterable
from random import Random

from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.recording import MAX_ROW_CHARACTERS

# In characters, for the rows that suggest cues. The counts are of all rows.
_SAMPLE = 1_500_000


class TrainingRows:
    """Making one reads them all, so that a damaged line shows at once. Only a sample is kept."""

    def __init__(self, cases: Iterable[Case], name: str, seed: int) -> None:
        self.cases, self.sizes = cases, Counter[str]()
        self.rows, self._hashes, characters = 0, set(), 0
        for case in cases:
            self.rows += 1
            self.sizes.update(case.gold)
            self._hashes.add(hash(case.example.text.strip()))
            characters += min(len(case.example.text), MAX_ROW_CHARACTERS)
        if not self.sizes:
            raise MiceError(
                f"{name}: no training row has a label. Name its key, which must be the same as in "
                f"the audited rows: {option('task.label_field', 'KEY')}."
            )
        rng = Random(seed)
        drawn = (case for case in cases if case.gold and rng.random() * characters <= _SAMPLE)
        self.sample = [case for case in drawn if len(case.example.text) <= MAX_ROW_CHARACTERS]

    def __contains__(self, case: Case) -> bool:
        return hash(case.example.text.strip()) in self._hashes
