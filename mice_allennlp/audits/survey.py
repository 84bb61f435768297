"""What an audit knows of the rows. It counts them all, and keeps the errors and some samples."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from random import Random
from statistics import fmean

from more_itertools import chunked

from mice_allennlp.audits.tally import Slices, Tally
from mice_allennlp.config.settings import Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.labels.multi_label import on_and_off
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports.progress import tracked
from mice_allennlp.reports.summary import NoResults
from mice_allennlp.tasks import Task
from mice_allennlp.tasks.case import Case
from mice_allennlp.tasks.task import characters
from mice_allennlp.trials.recording import MAX_ROW_CHARACTERS, record_of, refusal, with_few_labels
from mice_allennlp.trials.scoring import AT_ONCE, Scoring
from mice_allennlp.trials.trial import ScoredRow

_SUGGESTING_SHARE = 0.4
_MOST_SUGGESTING, _MOST_TESTING = 1000, 1500
# The size of the sample of training rows that suggests cues.
_TRAINING_CHARACTERS = 1_500_000


class TrainingRows:
    """
    The rows that the model learned from, which is where a shortcut comes from. Making one reads
    them all, so that a damaged line shows at once. Only a sample is kept.
    """

    def __init__(self, cases: Iterable[Case], name: str, seed: int) -> None:
        self.cases, self.sizes = cases, Counter[str]()
        self.rows, self._hashes, size = 0, set(), 0
        for case in cases:
            self.rows += 1
            self.sizes.update(case.gold)
            self._hashes.add(hash(wording(case)))
            size += min(len(case.example.text), MAX_ROW_CHARACTERS)
        if not self.sizes:
            raise MiceError(
                f"{name}: no training row has a label. Name its key, which must be the same as in "
                f"the audited rows: {option('task.label_field', 'KEY')}."
            )
        rng = Random(seed)
        drawn = (x for x in cases if x.gold and rng.random() * size <= _TRAINING_CHARACTERS)
        self.sample = [case for case in drawn if len(case.example.text) <= MAX_ROW_CHARACTERS]

    def __contains__(self, case: Case) -> bool:
        return hash(wording(case)) in self._hashes


class Survey:
    """
    `suggesting` rows suggest cues, and `testing` rows test them. A row's inputs decide its part,
    so that no copy of it is in the other, and every model has the same parts. Each sample is in a
    random order. `keep` gets a record of each labelled row.
    """

    def __init__(
        self,
        cases: Iterable[Case],
        training: TrainingRows | None,
        task: Task,
        scoring: Scoring,
        settings: Settings,
        language: str,
        keep: Callable[[list[Explanation]], None],
    ) -> None:
        self.cases, self.training, self.task, self.scoring = cases, training, task, scoring
        self.language, self.trained_on = language, training.sample if training else []
        self.rows = self.skipped = self.too_long = 0
        self.failed, self.tally = NoResults("failed"), Tally()
        self.slices = Slices(settings.audit.slices)
        self.errors: list[ScoredRow] = []
        suggesting: dict[float, ScoredRow] = {}  # by their lots
        testing: dict[float, ScoredRow] = {}
        for chunk in chunked(tracked("Scoring the rows", cases), AT_ONCE):
            rows = self._scored(chunk)
            keep([_record(row) for row in rows if row.gold])
            for row in rows:
                lots = Random(ascii([settings.seed, dict(row.example.inputs)]))
                part = suggesting if lots.random() < _SUGGESTING_SHARE else testing
                part.setdefault(lots.random(), row)
                self.tally.add(row)
                self.slices.add(row)
            self.errors += [row for row in rows if row.errors]
            suggesting = dict(sorted(suggesting.items())[:_MOST_SUGGESTING])
            testing = dict(sorted(testing.items())[:_MOST_TESTING])
        Random(settings.seed).shuffle(self.errors)
        self.suggesting, self.testing = [*suggesting.values()], [*testing.values()]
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
        cases = [case for case in chunk if not refusal(case.example)]
        self.rows += len(chunk)
        self.skipped += len(chunk) - len(cases)
        self.too_long += sum(characters(c.example) > MAX_ROW_CHARACTERS for c in chunk)
        rows = self.scoring.rows(cases)
        for case in cases:
            if cause := self.scoring.failed.get(case.index):
                self.failed.add(replace(record_of(case), message=cause))
        return rows


def wording(case: Case) -> str:
    """Of all its inputs. It is the same for copies that differ only in spaces and letter case."""
    return " ".join(" ".join(map(str, case.example.inputs.values())).casefold().split())


def _record(row: ScoredRow) -> Explanation:
    """Every label of a multi-label model is a part of its answer."""
    return row.record() if row.answer.head.thresholds else with_few_labels(row.record())
