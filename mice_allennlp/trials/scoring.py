"""Asking the predictor: many texts at a time, none of them twice, and each within a time limit."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from functools import partial
from itertools import islice, zip_longest
from typing import Any, Literal, TypeVar

from more_itertools import chunked, map_reduce, unique_everseen

from mice_allennlp.classifiers import Classifier, Scorer
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.classifiers.repeating import Answer, answers_in, require_repeatable
from mice_allennlp.classifiers.self_check import WrongAnswers
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.paths import without_folders
from mice_allennlp.messages.errors import MiceError, describe, reported_as
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.answers import Answers
from mice_allennlp.trials.trial import Result, ScoredRow, Trial

logger = logging.getLogger(__name__)

AT_ONCE = 64
# After so many failures in a row, the fault may lie with the predictor and not with the texts.
_MOST_FAILURES = 50
# The fewer the flips, the more often each is asked for again.
_REPEATS, _MOST_REPEATS = 32, 6
_FIX = "Mend it, and run the same command again."

Found = TypeVar("Found")
Change = tuple[Explanation, Example]  # a record, with its row


class Scoring:
    """
    A job makes the same choices from the same `answers`, so one that was stopped gets back to where
    it was with no call of the predictor.

    A call that fails `loses` its text, the rest of its row, or the whole job. None goes uncounted,
    and `failed` has the cause for each row, by its index.
    """

    def __init__(
        self,
        classifier: Classifier,
        answers: Answers,
        timeout: float,
        loses: Literal["text", "row", "job"] = "text",
    ) -> None:
        self.classifier, self._answers = classifier, answers
        self._watch, self._loses = partial(Watch, timeout, may_hang=True), loses
        self.calls = self.failures = self._in_a_row = 0
        self.failed: dict[int, str] = {}
        self.last_failure = ""
        self._answered: list[Example] = []  # the last text that was

    def rows(self, cases: Sequence[Case]) -> list[ScoredRow]:
        """Less those that the predictor fails on."""
        answers = self.predict([case.example for case in cases], [case.index for case in cases])
        return [
            ScoredRow(**{x.name: getattr(case, x.name) for x in fields(Case)}, answer=answer)
            for case, answer in zip(cases, answers, strict=True)
            if answer
        ]

    def results(self, trials: Iterable[Trial]) -> list[Result]:
        """Less those that the predictor fails on."""
        trials = list(trials)
        answers = self.predict([x.example for x in trials], [x.row.index for x in trials])
        return [Result(*each) for each in zip(trials, answers, strict=True) if each[1]]  # type: ignore[arg-type]

    def predict(
        self, examples: Sequence[Example], rows: Sequence[int] = ()
    ) -> list[Prediction | None]:
        """`None` for a text that the predictor fails on. `rows` has the index of each."""
        self.calls += len(examples)
        asked = unique_everseen(
            zip_longest(examples, rows), lambda x: (ascii(x[0].all_inputs), x[1])
        )
        new = (each for each in asked if self._answers.get(each[0].all_inputs) is None)
        for chunk in chunked(new, max(AT_ONCE, self.classifier.batcher.size)):
            self._score(chunk)
        found = list(map(self._kept, examples))
        self.failures += found.count(None)
        return found

    def search(self, example: Example, work: Callable[[Scorer], Any]) -> Any:
        """What `work` finds out about one row, as JSON values; `None` if it fails."""
        if (known := self._answers.get(question := [example.all_inputs, "search"])) is None:
            scorer = Scorer(self.classifier, example, watch=self._watch())
            if (known := self._asked(lambda: [work(scorer), scorer.calls])) is None:
                self.failures += 1
                return None
            self._answers.add([(question, known)])
        self.calls += known[1]
        return known[0]

    def confirm(self, changes: Sequence[Change]) -> None:
        """Asks again for each original and each flip, since the answers may have been chance."""
        if self._loses != "row":
            with reported_as("the model fails on a text that it has answered", _FIX):
                self._repeat(changes)
        elif not self.attempt(partial(self._repeat, changes)):
            for row, own in map_reduce(changes, lambda each: each[0].index).items():
                self.attempt(partial(self._repeat, own), row)

    def attempt(self, work: Callable[[], Found], row: int | None = None) -> Found | None:
        """`None` if it fails, and then so has the `row`."""
        try:
            return work()
        except WrongAnswers:
            raise
        except Exception as error:
            logger.info("%s failed", "A call" if row is None else f"Row {row}", exc_info=True)
            self.last_failure = without_folders(describe(error))
            if row is not None:
                self.failed.setdefault(row, self.last_failure)
            return None

    def _kept(self, example: Example) -> Prediction | None:
        if (known := self._answers.get(example.all_inputs)) is None:
            return None
        self._answered, probs = [example], dict(zip(example.labels, known[0], strict=True))
        return Prediction(probs, tuple(known[1]), self.classifier.output_head)

    def _score(self, asked: list[tuple[Example, int | None]]) -> None:
        examples = [x for x, row in asked if not (self._loses == "row" and row in self.failed)]
        if not examples:
            return
        row = asked[0][1] if len(asked) == 1 else None
        if found := self._asked(partial(self._predictions, examples), row):
            values = ([[*each.probs.values()], each.given] for each in found)
            self._answers.add(zip((e.all_inputs for e in examples), values, strict=True))
        elif len(asked) > 1:  # So that one text's fault is only its own.
            for each in asked:
                self._score([each])
        elif self._loses == "job":
            raise self._failure(f"a text of row {row}")

    def _asked(self, work: Callable[[], Found], row: int | None = None) -> Found | None:
        found = self.attempt(work, row)
        self._in_a_row = self._in_a_row + 1 if found is None else 0
        if self._in_a_row > _MOST_FAILURES:
            failure, self._in_a_row = self._failure(f"{_MOST_FAILURES} texts in a row"), 0
            if not self.attempt(partial(self._predictions, self._answered)):
                raise failure
        return found

    def _predictions(self, examples: list[Example]) -> list[Prediction]:
        return predictions(self.classifier, examples, self._watch())

    def _failure(self, texts: str) -> MiceError:
        cause = self.last_failure.removesuffix(".")
        return MiceError(f"the predictor fails on {texts}: {cause}. {_FIX}")

    def _repeat(self, changes: Sequence[Change]) -> bool:
        flips: dict[str, Answer] = {}
        others: dict[str, Answer] = {}
        for record, example in changes:
            for each in islice(answers_in(record, example), 1 + record.flipped):
                (flips if record.flipped else others)[ascii(each.example.all_inputs)] = each
        require_repeatable(self.classifier, [*(others | flips).values()], self._watch(), times=1)
        times = min(_MOST_REPEATS, max(1, _REPEATS // max(1, len(flips))))
        require_repeatable(self.classifier, [*flips.values()], self._watch(), times)
        return True
