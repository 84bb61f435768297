from math import exp
from typing import Optional

from allennlp.training.metrics import Metric

from mice_allennlp.engines.language_model import DEFAULT_LANGUAGE_MODEL, LanguageModel, Loss
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.explanation import Explanation
from mice_allennlp.metrics.edit_metric import EditMetric
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.sentences import changed_spans
from mice_allennlp.text.words import sentence_spans


@Metric.register("perplexity_ratio")
class PerplexityRatio(EditMetric):
    """
    A causal language model's perplexity on the changed sentences, edited over original, for
    flipped rows. The other sentences are left out, since they would hide a broken one.

    # Parameters

    path : the language model's name or folder.
    """

    def __init__(
        self,
        path: str = DEFAULT_LANGUAGE_MODEL,
        cuda_device: int = -1,
        loaded_models: Optional[LoadedModels] = None,
    ) -> None:
        super().__init__()
        self.language_model = (loaded_models or LoadedModels()).get(
            LanguageModel, path, cuda_device
        )

    def score(self, explanation: Explanation) -> float | None:
        losses = self.losses(explanation.edit) if explanation.flipped else None
        return exp(losses[1] - losses[0]) if losses else None

    def losses(self, edit: Edit) -> tuple[float, float] | None:
        """The loss a token on the changed sentences, before and after."""
        changed = changed_spans(edit, sentence_spans(edit.original))
        pairs = [edit.before_and_after(span) for span in changed]
        if not pairs:
            return None
        before, after = (
            Loss(sum(each.total for each in side), sum(each.tokens for each in side))
            for side in map(self.language_model.losses, zip(*pairs, strict=True))
        )
        return (before.mean, after.mean) if before.tokens and after.tokens else None
