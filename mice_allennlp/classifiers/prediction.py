"""What the model says of one text. Every label in a record is read from here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from mice_allennlp.classifiers.heads import Head
from mice_allennlp.explanation import by_probability
from mice_allennlp.labels.multi_label import Switch, opposite


@dataclass(frozen=True)
class Prediction:
    """
    `given` is the model's answer: one label, which need not be the likeliest. A multi-label
    model gives `X` for each label that is on, the surest first, and then `not X` for the others.
    """

    probs: dict[str, float]
    given: tuple[str, ...]
    head: Head

    @classmethod
    def of(
        cls, labels: Sequence[str], log_probs: np.ndarray, head: Head, chosen: np.ndarray | None
    ) -> "Prediction":
        """`chosen` is a row of `Classifier.answers`. Without one, the scores decide."""
        probs, levels = dict(zip(labels, np.exp(log_probs).tolist(), strict=True)), head.thresholds
        if not levels:
            best = int((log_probs if chosen is None else chosen).argmax())
            return cls(probs, (labels[best],), head)
        on = {
            label: probs[label] > levels[label] if chosen is None else chosen[i]
            for i, label in enumerate(labels)
        }
        ranked = sorted(labels, key=lambda x: (not on[x], logit(levels[x]) - logit(probs[x])))
        return cls(probs, tuple(str(Switch(label, on[label])) for label in ranked), head)

    @property
    def label(self) -> str:
        return self.given[0]

    @property
    def value(self) -> float | None:
        return self.head.value(self.probs)

    @property
    def others(self) -> list[str]:
        """The labels that an edit can aim at, the default first."""
        if self.head.thresholds:
            return [opposite(label, self.probs) for label in self.given]
        return [label for label in by_probability(self.probs) if label != self.label]

    def gives(self, label: str) -> bool:
        return label in self.given

    def lead(self, label: str) -> float:
        """In probability: over the likeliest other label, or over the label's threshold."""
        probs, levels = self.probs, self.head.thresholds
        if not levels:
            return probs[label] - max(p for other, p in probs.items() if other != label)
        switch = Switch.named(label, levels)
        return 2 * (probs[switch.label] - levels[switch.label]) * switch.sign

    def nearest(self, labels: Sequence[str]) -> str:
        """The one of `labels` that the model gives, or else comes nearest to giving."""
        return max(labels, key=lambda label: (self.gives(label), self.lead(label)))
