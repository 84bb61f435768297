import copy
from functools import cached_property
from typing import Any

import torch

from mice_allennlp.classifiers.classifier import Classifier


class TorchClassifier(Classifier):
    """A classifier whose `model` is a torch module, so that it has gradients."""

    has_gradients = True
    model: Any

    def __init__(self, screening: bool = True, batch_size: int = 8) -> None:
        super().__init__(batch_size)
        self.screening = screening

    def stand_in(self) -> Classifier:
        """Few CPUs are quick in half precision, so there it is a copy in float32."""
        if not self.screening or self._in_float32 is None:
            return self
        twin = copy.copy(self)
        twin.model, twin.screening = self._in_float32, False
        return twin

    @cached_property
    def _in_float32(self) -> torch.nn.Module | None:
        weights = list(self.model.parameters())
        is_half = any(each.dtype in (torch.float16, torch.bfloat16) for each in weights)
        if not is_half or any(each.device.type != "cpu" for each in weights):
            return None
        return copy.deepcopy(self.model).float()
