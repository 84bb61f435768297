"""Matrix products in 8 bits, on a CPU. A token's result does not depend on the other tokens."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import torch

from mice_allennlp.nn.devices import cpu_has, warn_float32

_FAST_PATH = "multiply in int8 on this CPU"
_FAILURES = (RuntimeError, AttributeError, TypeError, ValueError)

Product = Callable[[torch.Tensor], torch.Tensor]


class _Kernel(NamedTuple):
    multiply: Product
    weight: Callable[[], torch.Tensor]  # Asked for, so that packed weights are not held twice.


class Int8Matrix(NamedTuple):
    weight: torch.Tensor
    scales: torch.Tensor  # one for each row

    @classmethod
    def of(cls, weight: torch.Tensor) -> "Int8Matrix":
        weight = weight.detach()
        # Without VNNI instructions, x86 overflows unless weights or activations give up a bit.
        # Weights have no outliers to speak of, so they lose less by it.
        scales = _reach(weight)[:, 0] / (127 if cpu_has("vnni") else 63)
        whole = (weight / scales[:, None]).round_().to(torch.int8)
        return cls(whole.T.contiguous().T, scales)  # The layout that `_with_vnni` is quickest in.


class Int8Product:
    """
    `x -> x @ weight.T + offset`, in float32 if torch cannot do better on this machine. A few
    tokens are far larger than the rest, and would take all 8 bits, so each has its own scale.
    """

    def __init__(self, matrix: Int8Matrix, offset: torch.Tensor | None = None) -> None:
        weight, self._scales = matrix
        self._offset = torch.zeros_like(self._scales) if offset is None else offset
        kinds = [_with_vnni, _packed] if cpu_has("vnni") else [_packed]
        working = filter(None, (_checked(kind, weight) for kind in kinds))
        self._kernel = next(working, None) or _in_float(weight)

    def __call__(self, inputs: torch.Tensor, overwrite: bool = False) -> torch.Tensor:
        """It may `overwrite` the inputs, which spares a copy."""
        rows = inputs.detach().reshape(-1, inputs.size(-1))
        step = _reach(rows).div_(127)
        whole = (rows.div_(step) if overwrite else rows / step).round_()
        try:
            found = self._kernel.multiply(whole)
        except _FAILURES:
            self._kernel = _in_float(self._kernel.weight())
            found = self._kernel.multiply(whole)
        if found.dtype == torch.int32:  # In place, since fresh memory is slow to get.
            found = found.view(torch.float32).copy_(found)
        found.mul_(self._scales)
        torch.addcmul(self._offset, found, step, out=found)
        return found.view(*inputs.shape[:-1], -1)


def _reach(rows: torch.Tensor) -> torch.Tensor:
    return torch.maximum(rows.amax(1, True), rows.amin(1, True).neg_()).clamp_(min=1e-12)


def _checked(kind: Callable[[torch.Tensor], _Kernel], weight: torch.Tensor) -> _Kernel | None:
    probe = torch.linspace(-127, 127, weight.size(1), dtype=torch.float32).round()[None]
    try:
        kernel = kind(weight)
        found = kernel.multiply(probe)[0, :8].float()
    except _FAILURES:
        return None
    return kernel if torch.allclose(found, weight[:8].float() @ probe[0], 1e-3, 1) else None


def _in_float(weight: torch.Tensor) -> _Kernel:
    warn_float32(_FAST_PATH)
    columns = weight.T.float()
    return _Kernel(lambda whole: whole @ columns, lambda: columns.T)


def _with_vnni(weight: torch.Tensor) -> _Kernel:
    """Without those instructions, this operator is far slower than float32."""
    return _Kernel(lambda whole: torch._int_mm(whole.to(torch.int8), weight.T), lambda: weight)


def _packed(weight: torch.Tensor) -> _Kernel:
    """By torch's quantized operators, which are deprecated, and missing from some builds."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        rounded = torch._make_per_tensor_quantized_tensor(weight.contiguous(), 1.0, 0)
        packed = torch.ops.quantized.linear_prepack(rounded, None)
    # The operator takes its scale from the inputs' extremes. This row makes that scale 1.
    extremes = torch.zeros(1, weight.size(1), dtype=torch.float32)
    extremes[0, :2] = torch.tensor([-128, 127])
    operators = torch.ops.quantized
    return _Kernel(
        lambda whole: operators.linear_dynamic(torch.cat([whole, extremes]), packed, False)[:-1],
        lambda: operators.linear_unpack(packed)[0].int_repr(),
    )
