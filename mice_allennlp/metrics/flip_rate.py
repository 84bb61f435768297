from allennlp.training.metrics import Metric

from mice_allennlp.explanation import Explanation
from mice_allennlp.metrics.edit_metric import EditMetric


@Metric.register("flip_rate")
class FlipRate(EditMetric):
    """The share that flipped. Errors count against it; skipped rows do not count."""

    def score(self, explanation: Explanation) -> float | None:
        return None if explanation.status == "skipped" else float(explanation.flipped)
