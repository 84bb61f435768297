"""Asking the predictor: many texts at a time, none of them twice, and each within a time limit."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from more_itertools import chunked

from mice_allennlp.classifiers import Classifier, Scorer
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.classifiers.self_check import WrongAnswers
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.files.paths import without_folders
from mice_allennlp.messages.errors import MiceError, describe
from mice_allennlp.tasks import Example
from mice_allennlp.trials.answers import Answers
from mice_allennlp.trials.trial import Result, Trial

logger = logging.getLogger(__name__)

AT_ONCE = 64
# After so many failures in a row, the fault may lie with the predictor and not with the texts.
_MOST_FAILURES = 50


class Scoring:
    """
    A job makes the same choices from the same `answers`, so one that was stopped gets back to where
    it was with no call of the predictor. No call that fails goes uncounted.
    """

    def __init__(self, classifier: Classifier, answers: Answers, timeout: float) -> None:
        self.classifier, self._answers, self._timeout = classifier, answers, timeout
        self.calls = self.failures = self._in_a_row = 0
        self.last_failure = ""
        self._answered: Example | None = None

    def results(self, trials: Iterable[Trial]) -> list[Result]:
        """Less those that the predictor fails on."""
        trials = list(trials)
        answers = self.predict([trial.example for trial in trials])
        return [trial.result(after) for trial, after in zip(trials, answers, strict=True) if after]

    def predict(self, examples: Sequence[Example]) -> list[Prediction | None]:
        """`None` for a text that the predictor fails on."""
        self.calls += len(examples)
        new = {ascii(e.all_inputs): e for e in examples if self._answers.get(e.all_inputs) is None}
        for chunk in chunked(new.values(), AT_ONCE):
            self._score(chunk)
        found = list(map(self._kept, examples))
        self.failures += found.count(None)
        return found

    def search(self, example: Example, work: Callable[[Scorer], Any]) -> Any:
        """What `work` finds out about one row, as JSON values; `None` if it fails."""
        if (known := self._answers.get(question := [example.all_inputs, "search"])) is None:
            scorer = Scorer(self.classifier, example, watch=self._watch())
            if (known := self._tried(lambda: [work(scorer), scorer.calls])) is None:
                self.failures += 1
                return None
            self._answers.add([(question, known)])
        self.calls += known[1]
        return known[0]

    def _kept(self, example: Example) -> Prediction | None:
        if (known := self._answers.get(example.all_inputs)) is None:
            return None
        self._answered, probs = example, dict(zip(example.labels, known[0], strict=True))
        return Prediction(probs, tuple(known[1]), self.classifier.output_head)

    def _score(self, examples: list[Example]) -> None:
        if found := self._tried(lambda: predictions(self.classifier, examples, self._watch())):
            values = ([[*each.probs.values()], each.given] for each in found)
            self._answers.add(zip((e.all_inputs for e in examples), values, strict=True))
        elif len(examples) > 1:  # So that one text's fault is only its own.
            for example in examples:
                self._score([example])

    def _tried(self, work: Callable[[], Any]) -> Any:
        if (found := self._or_none(work)) is not None:
            self._in_a_row = 0
            return found
        self._in_a_row += 1
        if self._in_a_row > _MOST_FAILURES:
            known, cause = [self._answered] if self._answered else [], self.last_failure
            if not self._or_none(lambda: predictions(self.classifier, known, self._watch())):
                raise MiceError(
                    f"the predictor fails on {_MOST_FAILURES} texts in a row: "
                    f"{cause.removesuffix('.')}. Mend it, and run the same command again."
                )
            self._in_a_row = 0
        return None

    def _or_none(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except WrongAnswers:
            raise
        except Exception as error:
            logger.info("The predictor fails", exc_info=True)
            self.last_failure = without_folders(describe(error))
            return None

    def _watch(self) -> Watch:
        return Watch(self._timeout, may_hang=True)
