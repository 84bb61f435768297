from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from mice_allennlp.classifiers.classifier import Classifier, Gradients, Target
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.task import characters

GRADIENT_CALLS = 2
_NO_ANSWER = (
    "the model's reply names no label: it refused, was cut off, or said something else. "
    "Make the prompt ask for the label alone, or raise classifier.max_tokens."
)


class BudgetSpent(Exception):
    """The row has no predictor calls left for what was asked."""


class Scorer:
    """
    The one way to the classifier for a row: it caches, batches by length and counts calls.

        scorer = Scorer(classifier, example)
        scorer.log_probs(["A dull film.", "A fine film."])
    """

    def __init__(
        self,
        classifier: Classifier,
        example: Example,
        max_calls: int | None = None,
        watch: Watch | None = None,
    ) -> None:
        self.classifier, self.example, self.max_calls = classifier, example, max_calls
        self.watch = watch or Watch()
        self.calls, self.ran_out = 0, False
        self._log_probs: dict[str, np.ndarray] = {}
        self._chosen: dict[str, np.ndarray | None] = {}
        self._gradients: dict[tuple[str, Target, float], Gradients] = {}
        self._own: set[str] = set()  # scored by the classifier itself, and not by its stand-in
        self._confirmed: set[str] = set()  # and that in a pass of their own
        self._unanswered: set[str] = set()

    def renewed(self) -> "Scorer":
        """For the row's next contrast label: the same scores, and all the calls again."""
        other = copy(self)
        other.calls, other.ran_out = 0, False
        return other

    @property
    def calls_left(self) -> float:
        """One call is held back, for `confirmed`."""
        return np.inf if self.max_calls is None else self.max_calls - 1 - self.calls

    def knows(self, text: str) -> bool:
        return text in self._log_probs

    def log_probs(self, texts: Sequence[str]) -> np.ndarray:
        """Shape: (texts, labels). If the calls run out, it scores what it can, and raises."""
        new = [text for text in dict.fromkeys(texts) if not self.knows(text)]
        if affordable := new[: int(max(0, min(self.calls_left, len(new))))]:
            self._score(self.classifier.stand_in(), affordable)
        self._require(len(new) - len(affordable))
        return np.array([self._log_probs[text] for text in texts])

    def can_confirm(self, text: str) -> bool:
        is_affordable = self.calls_left >= 0 or text in self._confirmed
        return is_affordable and text not in self._unanswered

    def confirmed(self, text: str) -> np.ndarray:
        """From the user's own model, and for `text` alone: padding in a batch moves some models."""
        if text not in self._confirmed:
            self._score(self.classifier, [text])
        return self._log_probs[text]

    def prediction(self, text: str) -> Prediction:
        """From the user's own model."""
        if text not in self._own:
            self.confirmed(text)
        if text in self._unanswered:
            raise MiceError(_NO_ANSWER)
        return self._predicted(text)

    def gives(self, text: str, label: str) -> bool | None:
        """For a text that has been scored. `None` if the model has no rule but its scores."""
        return None if self._chosen.get(text) is None else self._predicted(text).gives(label)

    def gradients(self, text: str, target: Target, scale: float = 1.0) -> Gradients:
        key = (text, target, scale)
        if key not in self._gradients:
            self._require(GRADIENT_CALLS)
            self.calls += GRADIENT_CALLS
            gradients, example = self.classifier.stand_in().gradients, self.example.with_text(text)
            found = self._gradients[key] = self.watch.call(gradients, example, target, scale)
            if scale == 1.0 and not self.knows(text):
                self._log_probs[text] = self._normalised(text, found.logits)
        return self._gradients[key]

    def _predicted(self, text: str) -> Prediction:
        head, chosen = self.classifier.output_head, self._chosen.get(text)
        return Prediction.of(self.example.labels, self._log_probs[text], head, chosen)

    def _require(self, calls: int) -> None:
        if calls and calls > self.calls_left:
            self.ran_out = True
            raise BudgetSpent

    def _score(self, classifier: Classifier, texts: list[str]) -> None:
        self.calls += len(texts)
        examples = [self.example.with_text(text) for text in texts]
        ask = partial(self.watch.call, _answers, classifier)
        found = classifier.batcher.map(ask, examples, _tokens)
        for text, (logits, chosen) in zip(texts, found, strict=True):
            self._chosen[text] = chosen
            self._log_probs[text] = self._normalised(text, logits)
        if classifier is self.classifier:
            self._own.update(texts)
            self._confirmed.update(texts if len(texts) == 1 else ())

    def _normalised(self, text: str, logits: np.ndarray) -> np.ndarray:
        if (log_probs := _log_probs(self.classifier, logits)) is not None:
            return log_probs
        if text == self.example.text:
            raise MiceError(_NO_ANSWER)
        self._unanswered.add(text)  # It counts as no progress.
        (original,) = self.log_probs([self.example.text])
        self._chosen[text] = self._chosen.get(self.example.text)
        return original


def of_any_rows(classifier: Classifier, rows: Sequence[Example], watch: Watch) -> list[Prediction]:
    """For a classifier that `takes_any_rows`. It never abstains."""
    found = classifier.batcher.map(partial(watch.call, _answers, classifier), rows, _tokens)
    return [
        Prediction.of(row.labels, _log_probs(classifier, logits), classifier.output_head, chosen)
        for row, (logits, chosen) in zip(rows, found, strict=True)
    ]


def _log_probs(classifier: Classifier, logits: np.ndarray) -> Any:
    """`None` if it abstains."""
    log_probs = classifier.output_head.log_probs(np.asarray(logits, dtype=np.float64))
    if not np.isnan(log_probs).any():
        # A probability of exactly 0 would make every margin infinite.
        return np.maximum(log_probs, -100.0)
    if not classifier.may_abstain:
        raise MiceError("the predictor's scores are not numbers (NaN) for this text.")
    return None


def _answers(classifier: Classifier, batch: list[Example]) -> list[tuple[np.ndarray, Any]]:
    logits, chosen = classifier.answers(batch)
    return list(zip(logits, [None] * len(batch) if chosen is None else chosen, strict=True))


def _tokens(example: Example) -> float:
    """A guess, to batch by."""
    return characters(example) / 4
