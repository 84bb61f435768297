import copy
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from allennlp.common.util import SigTermReceived
from scipy.special import log_softmax

from mice_allennlp.classifiers.classifier import Classifier
from mice_allennlp.nn.batching import INT8_TOKENS, Batcher
from mice_allennlp.nn.bfloat16 import bfloat16_copy
from mice_allennlp.nn.first_token import use_first_token_only
from mice_allennlp.nn.quantization import TYPICAL_TEXT, int8_copy
from mice_allennlp.tasks import Example

logger = logging.getLogger(__name__)

# In nats, on a probe.
_INT8_TOLERANCE, _BFLOAT16_TOLERANCE = 1.0, 0.1


class TorchClassifier(Classifier):
    """A classifier whose `model` is a torch module: it has gradients, and can screen in int8."""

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

    def quantized(self) -> Classifier:
        return (self._in_int8 if self.screening else None) or self

    def _probe(self) -> Example:
        """Any row that the model takes."""
        raise NotImplementedError

    @cached_property
    def _first_token_layers(self) -> list[str]:
        """None, where the token that the head reads may depend on the text."""
        return []

    @cached_property
    def _in_int8(self) -> Classifier | None:
        def made() -> Any:
            typical = _with_typical_text(self._probe())
            return int8_copy(self.model, lambda: self.logits([typical]), beside=True)

        twin = self._stand_in("int8", made, _INT8_TOLERANCE)
        if twin:
            twin.batcher = Batcher(self.batcher.size, self.batcher.padding, INT8_TOKENS)
        return twin

    @cached_property
    def _in_bfloat16(self) -> Classifier | None:
        return self._stand_in("bfloat16", lambda: bfloat16_copy(self.model), _BFLOAT16_TOLERANCE)

    def _stand_in(self, kind: str, made: Callable[[], Any], tolerance: float) -> Classifier | None:
        """This classifier with the model that is `made`, if that agrees with its own."""
        twin, probe = copy.copy(self), [self._probe()]
        try:
            twin.model = made()
            if twin.model is None:
                return None
            use_first_token_only(twin.model, self._first_token_layers)
            ours, theirs = (log_softmax(each.logits(probe)[0]) for each in (twin, self))
        except SigTermReceived:
            raise
        except Exception:  # Some models read their layers' weights themselves.
            logger.info("The predictor does not run in %s", kind, exc_info=True)
            return None
        return twin if np.abs(ours - theirs).max() < tolerance else None


def _with_typical_text(probe: Example) -> Example:
    key = next(key for key, value in probe.inputs.items() if isinstance(value, str))
    return replace(probe, inputs={**probe.inputs, key: TYPICAL_TEXT})
