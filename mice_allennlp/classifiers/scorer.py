from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from mice_allennlp.classifiers.classifier import Classifier, Gradients, Target
from mice_allennlp.errors import MiceError
from mice_allennlp.tasks import Example

GRADIENT_CALLS = 2


class BudgetSpent(Exception):
    """The row has no predictor calls left for what was asked."""


class Scorer:
    """The one way to the classifier for a row: it caches, batches by length and counts calls."""

    def __init__(self, classifier: Classifier, example: Example, max_calls: int | None = None):
        self.classifier = classifier
        self.example = example
        self.max_calls = max_calls
        self.calls = 0
        self._log_probs: dict[str, np.ndarray] = {}
        self._gradients: dict[tuple[str, Target, float], Gradients] = {}
        self._scored_in_a_batch: set[str] = set()

    @property
    def calls_left(self) -> float:
        """One call is held back, for `confirmed`."""
        return np.inf if self.max_calls is None else self.max_calls - 1 - self.calls

    def knows(self, text: str) -> bool:
        return text in self._log_probs

    def log_probs(self, texts: Sequence[str]) -> np.ndarray:
        """Shape: (texts, labels)."""
        new = [text for text in dict.fromkeys(texts) if not self.knows(text)]
        self._spend(len(new))
        scored = self.classifier.batcher.map(self._score, new, len)
        self._log_probs.update(zip(new, scored, strict=True))
        if len(new) > 1:
            self._scored_in_a_batch.update(new)
        return np.array([self._log_probs[text] for text in texts])

    def can_confirm(self, text: str) -> bool:
        return self.calls_left >= 0 or text not in self._scored_in_a_batch

    def confirmed(self, text: str) -> np.ndarray:
        """Log-probabilities for `text` alone, since padding in a batch moves some models."""
        if text in self._scored_in_a_batch or not self.knows(text):
            self.calls += 1
            self._log_probs[text] = self._score([text])[0]
            self._scored_in_a_batch.discard(text)
        return self._log_probs[text]

    def gradients(self, text: str, target: Target, scale: float = 1.0) -> Gradients:
        key = (text, target, scale)
        if key not in self._gradients:
            self._spend(GRADIENT_CALLS)
            found = self.classifier.gradients(self.example.with_text(text), target, scale)
            self._gradients[key] = found
            if scale == 1.0 and not self.knows(text):
                self._log_probs[text] = _normalised(found.logits)
        return self._gradients[key]

    def _score(self, texts: list[str]) -> list[np.ndarray]:
        logits = self.classifier.logits([self.example.with_text(text) for text in texts])
        return [_normalised(row) for row in logits]

    def _spend(self, calls: int) -> None:
        if calls and calls > self.calls_left:
            raise BudgetSpent
        self.calls += calls


def _normalised(logits: np.ndarray) -> np.ndarray:
    log_probs = log_softmax(np.asarray(logits, dtype=np.float64))
    if np.isnan(log_probs).any():
        raise MiceError("the predictor's scores are not numbers (NaN) for this text.")
    # A probability of exactly 0 would make every margin infinite.
    return np.maximum(log_probs, -100.0)
