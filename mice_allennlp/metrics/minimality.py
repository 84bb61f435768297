from allennlp.training.metrics import Metric

from mice_allennlp.explanation import Explanation
from mice_allennlp.metrics.edit_metric import EditMetric


@Metric.register("minimality")
class Minimality(EditMetric):
    """Word-level Levenshtein distance over the original's word count, for flipped rows."""

    def score(self, explanation: Explanation) -> float | None:
        return explanation.minimality if explanation.flipped else None
