from allennlp.training.metrics import Metric

from mice_allennlp.explanation import Explanation


class EditMetric(Metric):
    """The mean of a score over explanations. A subclass needs only `score`."""

    def __init__(self) -> None:
        self.reset()

    def score(self, explanation: Explanation) -> float | None:
        """One explanation's value, or `None` to leave it out of the mean."""
        raise NotImplementedError

    def __call__(self, explanation: Explanation) -> None:  # type: ignore[override]
        if (value := self.score(explanation)) is not None:
            self._total += value
            self._count += 1

    def get_metric(self, reset: bool = False) -> float | None:
        mean = self._total / self._count if self._count else None
        if reset:
            self.reset()
        return mean

    def reset(self) -> None:
        self._total, self._count = 0.0, 0
