"""Matrix products in 8 bits, on a CPU."""

import warnings
from collections.abc import Callable
from functools import partial

import torch


def matrix_product(
    weight: torch.Tensor, int8: bool, bias: torch.Tensor | None = None
) -> Callable[[torch.Tensor], torch.Tensor]:
    """`x -> x @ weight.T + bias`; in int8 if asked, and if this build of torch can."""
    weight = weight.detach()
    if not int8 or torch.backends.quantized.engine == "none":
        return partial(torch.nn.functional.linear, weight=weight, bias=bias)
    scales = weight.abs().amax(1).clamp(min=1e-8).double() / 127
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Quantized tensors are deprecated, with no successor yet.
        rounded = torch.quantize_per_channel(
            weight, scales, torch.zeros_like(scales, dtype=torch.long), 0, torch.qint8
        )
        packed = torch.ops.quantized.linear_prepack(rounded, bias)
    # Without VNNI instructions, x86 overflows unless activations give up their eighth bit.
    seven_bits = not getattr(torch.cpu, "_is_vnni_supported", lambda: False)()
    return lambda x: torch.ops.quantized.linear_dynamic(x, packed, seven_bits)
