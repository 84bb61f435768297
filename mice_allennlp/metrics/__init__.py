from mice_allennlp.metrics.edit_metric import EditMetric
from mice_allennlp.metrics.flip_rate import FlipRate
from mice_allennlp.metrics.fluency import Fluency
from mice_allennlp.metrics.minimality import Minimality
from mice_allennlp.metrics.perplexity_ratio import PerplexityRatio

__all__ = ["EditMetric", "FlipRate", "Fluency", "Minimality", "PerplexityRatio"]
