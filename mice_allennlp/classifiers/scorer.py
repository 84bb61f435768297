from collections.abc import Hashable, Sequence
from enum import IntEnum
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from mice_allennlp.classifiers.classifier import Classifier, GradientRequest, Gradients, Target
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.common.errors import MiceError
from mice_allennlp.common.timing import spent_on
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.task import characters
from mice_allennlp.text.edits import Edit

GRADIENT_CALLS = 2
_NO_ANSWER = (
    "the model's reply names no label: it refused, was cut off, or said something else. "
    "Make the prompt ask for the label alone, or raise classifier.max_tokens."
)


class BudgetSpent(Exception):
    """The row has no predictor calls left for what was asked."""


class Precision(IntEnum):
    """The least that a score needs. A classifier with no such stand-in gives its own."""

    INT8 = 0
    BFLOAT16 = 1
    EXACT = 2

    @classmethod
    def of(cls, quantized: bool) -> "Precision":
        return cls.INT8 if quantized else cls.EXACT


class Scorer:
    """The one way to the classifier for a row: it caches, batches by length and counts calls."""

    def __init__(self, classifier: Classifier, example: Example, max_calls: int | None = None):
        self.classifier = classifier
        self.example = example
        self.max_calls = max_calls
        self.calls, self.ran_out = 0, False
        self.scores_alone = True  # Whether one text, asked for by itself, gets a pass of its own.
        self.quantized_gradients = False  # Whether they too may come from the faster stand-in.
        self._log_probs: dict[str, np.ndarray] = {}
        self._chosen: dict[str, np.ndarray | None] = {}
        self._gradients: dict[tuple[str, Target, float], Gradients] = {}
        self._precisions: dict[str, Precision] = {}
        self._unconfirmed: set[str] = set()
        self._unanswered: set[str] = set()

    @property
    def calls_left(self) -> float:
        """One call is held back, for `confirmed`."""
        return np.inf if self.max_calls is None else self.max_calls - 1 - self.calls

    def knows(self, text: str, quantized: bool = False) -> bool:
        return self.knows_in(Precision.of(quantized), text)

    def knows_in(self, precision: Precision, text: str) -> bool:
        return self._precisions.get(text, -1) >= precision

    def log_probs(self, texts: Sequence[str], quantized: bool = False) -> np.ndarray:
        """`quantized` scores may come from a faster stand-in. Shape: (texts, labels)."""
        return self.log_probs_in(Precision.of(quantized), texts)

    def log_probs_in(self, precision: Precision, texts: Sequence[str]) -> np.ndarray:
        new = [text for text in dict.fromkeys(texts) if not self.knows_in(precision, text)]
        self._spend(len(new))
        classifier = self._stand_in(precision)
        precision = Precision.EXACT if classifier is self.classifier else precision
        for text, log_probs in zip(new, self._score(classifier, new, precision), strict=True):
            self._note(text, log_probs, precision, self._is_alone(precision, new))
        return np.array([self._log_probs[text] for text in texts])

    @property
    def has_bfloat16(self) -> bool:
        return self._stand_in(Precision.BFLOAT16) is not self.classifier

    def _stand_in(self, precision: Precision) -> Classifier:
        own = self.classifier
        if precision is Precision.EXACT or not own.screening:
            return own
        quantized = own.quantized()  # A subclass that declines this one gets neither.
        return (
            quantized
            if precision is Precision.INT8 or quantized is own
            else own._in_bfloat16 or own
        )

    def can_confirm(self, text: str) -> bool:
        is_affordable = self.calls_left >= 0 or text not in self._unconfirmed
        return is_affordable and text not in self._unanswered

    def prediction(self, text: str) -> Prediction:
        (log_probs,) = self.log_probs([text])
        if text in self._unanswered:
            raise MiceError(_NO_ANSWER)
        return self._predicted(text, log_probs)

    def gives(self, text: str, label: str) -> bool | None:
        """For a text that has been scored. `None` if the model has no rule but its scores."""
        if self._chosen.get(text) is None:
            return None
        return self._predicted(text, self._log_probs[text]).gives(label)

    def _predicted(self, text: str, log_probs: np.ndarray) -> Prediction:
        head = self.classifier.output_head
        return Prediction.of(self.example.labels, log_probs, head, self._chosen.get(text))

    def confirmed(self, text: str) -> np.ndarray:
        """From the user's own model, and for `text` alone: padding in a batch moves some models."""
        if text in self._unconfirmed or not self.knows(text):
            self.calls += 1
            self._note(text, self._score(self.classifier, [text], Precision.EXACT)[0])
        return self._log_probs[text]

    def gradients(self, text: str, target: Target, scale: float = 1.0) -> Gradients:
        key = (text, target, scale)
        if key not in self._gradients:
            self._spend(GRADIENT_CALLS)
            classifier = self._stand_in(Precision.of(self.quantized_gradients))
            if not classifier.has_gradients:
                classifier = self.classifier
            request = GradientRequest(self.example.with_text(text), target, scale)
            with spent_on("gradients"):
                (found,) = classifier.batcher.map(
                    classifier.many_gradients,
                    [request],
                    lambda each: _tokens(each.example),
                    ("gradients", self._batch_key(classifier)),
                )
            self._gradients[key], precision = found, Precision.of(classifier is not self.classifier)
            if scale == 1.0 and not self.knows_in(precision, text):
                self._note(text, self._normalised(text, found.logits), precision, alone=False)
        return self._gradients[key]

    def keep_gradients(self, step: Edit, target: Target) -> None:
        """Lets the gradient at a text stand for that at its edit, for the tokens that remain."""
        if (found := self._gradients.get((step.original, target, 1.0))) is None:
            return
        stays = found.tokens_in([change.span for change in step.changes]).sum(0) == 0
        spans = [step.moved(span) for span in compress(found.spans, stays)]
        kept = Gradients(spans, found.embeddings[stays], found.gradients[stays], found.logits)
        self._gradients.setdefault((step.text, target, 1.0), kept)

    def _note(
        self,
        text: str,
        scores: np.ndarray,
        precision: Precision = Precision.EXACT,
        alone: bool = True,
    ) -> None:
        self._log_probs[text], self._precisions[text] = scores, precision
        is_confirmed = alone and precision is Precision.EXACT
        (self._unconfirmed.discard if is_confirmed else self._unconfirmed.add)(text)

    def _score(
        self, classifier: Classifier, texts: list[str], precision: Precision
    ) -> list[np.ndarray]:
        """Texts share batches with other rows, unless they are to be confirmed."""
        examples = [self.example.with_text(text) for text in texts]
        with spent_on("predictor"):
            key = None if self._is_alone(precision, texts) else self._batch_key(classifier)
            found = classifier.batcher.map(partial(_answers, classifier), examples, _tokens, key)
        self._chosen.update(zip(texts, (chosen for _, chosen in found), strict=True))
        return [self._normalised(text, row) for text, (row, _) in zip(texts, found, strict=True)]

    def _is_alone(self, precision: Precision, texts: list[str]) -> bool:
        """Only in int8 do we keep a batch from moving a score."""
        return self.scores_alone and precision is not Precision.INT8 and len(texts) == 1

    def _batch_key(self, classifier: Classifier) -> Hashable:
        others = self.example.with_text("").inputs
        context = tuple(others) if classifier.mixes_rows else repr(others)
        return id(classifier), context, self.example.key, tuple(self.example.labels)

    def _spend(self, calls: int) -> None:
        if calls and calls > self.calls_left:
            self.ran_out = True
            raise BudgetSpent
        self.calls += calls

    def _normalised(self, text: str, logits: np.ndarray) -> np.ndarray:
        log_probs = self.classifier.output_head.log_probs(np.asarray(logits, dtype=np.float64))
        if not np.isnan(log_probs).any():
            # A probability of exactly 0 would make every margin infinite.
            return np.maximum(log_probs, -100.0)
        if not self.classifier.may_abstain:
            raise MiceError("the predictor's scores are not numbers (NaN) for this text.")
        if text == self.example.text:
            raise MiceError(_NO_ANSWER)
        self._unanswered.add(text)  # It counts as no progress.
        (original,) = self.log_probs([self.example.text])
        self._chosen[text] = self._chosen.get(self.example.text)
        return original


def _answers(classifier: Classifier, batch: list[Example]) -> list[tuple[np.ndarray, Any]]:
    logits, chosen = classifier.answers(batch)
    return list(zip(logits, [None] * len(batch) if chosen is None else chosen, strict=True))


def _tokens(example: Example) -> float:
    """A guess, to batch by."""
    return characters(example) / 4
