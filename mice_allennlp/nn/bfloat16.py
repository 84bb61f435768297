"""Large matrices in bfloat16, on a CPU that has instructions for it."""

from typing import Any

import torch

from mice_allennlp.nn.devices import cpu_has
from mice_allennlp.nn.model_copies import large_layers, matrix, with_layers

_TYPICAL_TOKENS = 256


class _Bfloat16Linear(torch.nn.Module):
    """Its inputs and outputs stay in float32."""

    weight = None  # T5 looks at it, to choose a type for the layer's input.

    def __init__(self, layer: Any) -> None:
        super().__init__()
        weight = matrix(layer).to(torch.bfloat16).contiguous()
        # Laid out once for oneDNN, where `linear` would do that in each call.
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_TOKENS)
        self._bias = None if layer.bias is None else layer.bias.detach()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.reshape(-1, inputs.size(-1))
        halved = rows.new_empty(_rounded_up(len(rows)), rows.size(1), dtype=torch.bfloat16)
        halved[: len(rows)], halved[len(rows) :] = rows, 0
        found = torch.ops.mkldnn._linear_pointwise(halved, self._weight, None, "none", [], "")
        found = found[: len(rows)].float().view(*inputs.shape[:-1], -1)
        return found if self._bias is None else found.add_(self._bias)


def _rounded_up(tokens: int) -> int:
    """
    To one of a few sizes. oneDNN compiles and keeps a kernel for each size that it meets, which
    takes milliseconds and megabytes on a CPU with AMX instructions.
    """
    step = max(16, 2 ** tokens.bit_length() // 16)
    return tokens + -tokens % step


def _is_quick() -> bool:
    return bool(cpu_has("avx512_bf16")) and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def in_bfloat16(layer: Any) -> Any:
    """A float32 linear layer as it is, on a CPU where that is quicker."""
    return _Bfloat16Linear(layer) if _is_quick() else layer


def bfloat16_copy(model: torch.nn.Module) -> Any:
    """A copy that shares the model's other weights; or `None` where that would gain nothing."""
    layers = large_layers(model) if _is_quick() else {}
    replaced = {name: _Bfloat16Linear(layer) for name, layer in layers.items()}
    return with_layers(model, replaced) if replaced else None
