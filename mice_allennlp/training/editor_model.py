from os import PathLike
from typing import Any, Optional

import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.models.archival import get_weights_path

from mice_allennlp.compat.old_torch import cpu_has_bfloat16
from mice_allennlp.editors.t5.checkpoint import Checkpoint
from mice_allennlp.editors.t5.editor import DEFAULT_MODEL
from mice_allennlp.engines.devices import padded
from mice_allennlp.training.infill_field import InfillField, tuning_in


@Model.register("mice_editor")
class EditorModel(Model):
    """
    Stage 1's model: a T5 that learns to restore masked spans. Registered as `mice_editor`.

    Its saved weights carry T5's config and tokenizer, so its archive needs no other file.

    # Parameters

    model_name : the pretrained model's name or folder.
    dropout : in place of the pretrained model's own rate. 0 makes a step on a CPU cheaper.
    train_embeddings : whether the table of words is tuned too.
    cpu_bfloat16 : whether a CPU that has bfloat16 instructions uses them, which halves a step's
        time. The weights stay in float32.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        model_name: str = DEFAULT_MODEL,
        dropout: Optional[float] = None,
        train_embeddings: bool = True,
        cpu_bfloat16: bool = True,
        checkpoint: Optional[Checkpoint] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if checkpoint is None:
            config = {} if dropout is None else {"dropout_rate": dropout}
            checkpoint = Checkpoint.from_pretrained(model_name, **config)
            checkpoint.tuning = tuning_in(vocab)
        self.checkpoint = checkpoint
        self.t5 = checkpoint.model
        self.cpu_bfloat16 = cpu_bfloat16 and cpu_has_bfloat16()
        for layer in (self.t5.get_input_embeddings(), self.t5.get_output_embeddings()):
            layer.requires_grad_(train_embeddings)

    def forward(self, infill: list[InfillField]) -> dict[str, torch.Tensor]:  # type: ignore[override]
        codec, device = self.checkpoint.codec, self.t5.device
        ids, mask = padded([codec.source(each.prompt, each.window) for each in infill], device)
        targets, written = padded([codec.target(each.window) for each in infill], device)
        labels = targets.masked_fill(~written, -100)
        with torch.autocast("cpu", enabled=self.cpu_bfloat16):
            output = self.t5(input_ids=ids, attention_mask=mask, labels=labels, use_cache=False)
        return {"loss": output.loss}

    def get_extra_state(self) -> str:
        return self.checkpoint.description()

    def set_extra_state(self, state: str) -> None:
        """The model was built from this description already."""

    @classmethod
    def _load(
        cls,
        config: Params,
        serialization_dir: str | PathLike,
        weights_file: str | PathLike | None = None,
        cuda_device: int = -1,
    ) -> Model:
        weights = weights_file or get_weights_path(serialization_dir)
        vocab = Vocabulary.from_files(f"{serialization_dir}/vocabulary")
        model = cls(vocab, checkpoint=Checkpoint.from_weights_file(str(weights)))
        return model.cuda(cuda_device) if cuda_device >= 0 else model
