from statistics import fmean

import torch
from allennlp.training.metrics import Metric

from mice_allennlp.editors.t5.checkpoint import PUBLISHED_BASE, Checkpoint
from mice_allennlp.editors.t5.windows import MAX_WORDS, Window, windows
from mice_allennlp.engines.batching import Batcher
from mice_allennlp.engines.devices import exclusive, padded, placed
from mice_allennlp.explanation import Explanation
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.metrics.edit_metric import EditMetric
from mice_allennlp.tasks import Prompt
from mice_allennlp.text.words import word_spans


@Metric.register("fluency")
class Fluency(EditMetric):
    """
    The paper's fluency: a pretrained T5's mean loss on each word masked in turn, edited over
    original, for flipped rows. 1 is as fluent as before. It costs a pass for each word.

    # Parameters

    path : the T5's name or folder.
    context : the most words shown on either side of the masked one. Fewer are faster.
    """

    def __init__(
        self,
        path: str = PUBLISHED_BASE,
        context: int = MAX_WORDS,
        batch_size: int = 16,
        cuda_device: int = -1,
    ) -> None:
        super().__init__()
        require_at_least(1, "fluency", context=context, batch_size=batch_size)
        checkpoint = Checkpoint.from_pretrained(path)
        self.model = placed(checkpoint.model, path, cuda_device).eval()
        self.codec, self.context, self.batcher = checkpoint.codec, context, Batcher(batch_size)
        # Edits of one text share its losses, and those of any window that they leave alone.
        self._original, self._known = "", dict[str, float]()

    @exclusive()
    def score(self, explanation: Explanation) -> float | None:
        if not explanation.flipped:
            return None
        if (edit := explanation.edit).original != self._original:
            self._original, self._known = edit.original, {}
        before, after = map(self._mean_loss, (edit.original, edit.text))
        return after / before if before and after else None

    def _mean_loss(self, text: str) -> float | None:
        words, known = word_spans(text), self._known
        masked = [windows(text, [word], self.context, words)[0] for word in words]
        new = [window for window in masked if repr(window) not in known]
        losses = self.batcher.map(self._losses, new, lambda window: len("".join(window.shown)))
        known.update(zip(map(repr, new), losses, strict=True))
        return fmean(known[repr(window)] for window in masked) if masked else None

    @torch.no_grad()
    def _losses(self, batch: list[Window]) -> list[float]:
        device = self.model.device
        ids, mask = padded([self.codec.source(Prompt("", ""), each) for each in batch], device)
        targets, written = padded([self.codec.target(each) for each in batch], device)
        logits = self.model(input_ids=ids, attention_mask=mask, labels=targets).logits
        losses = torch.nn.functional.cross_entropy(
            logits.transpose(1, 2), targets, reduction="none"
        )
        return ((losses * written).sum(1) / written.sum(1)).tolist()
