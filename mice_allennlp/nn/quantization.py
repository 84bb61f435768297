"""Copies of models whose large matrices are in 8 bits, for a CPU."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any

import torch

from mice_allennlp.common.digests import code_digest
from mice_allennlp.nn.bfloat16 import in_bfloat16
from mice_allennlp.nn.devices import cpu_has
from mice_allennlp.nn.int8_products import Int8Matrix, Int8Product
from mice_allennlp.nn.model_copies import float16_embeddings, large_layers, matrix, with_layers
from mice_allennlp.nn.unpadded_attention import use_unpadded_attention
from mice_allennlp.nn.weight_cache import cached

# For calibrating a model.
TYPICAL_TEXT = (
    "We saw it on Friday, and I still don't know what to make of it. The first hour is slow, "
    "though the two leads are very good; then, around minute 70, everything goes wrong at once. "
    "Why did nobody ask for a better ending? My brother, who teaches history in Leeds, loved it."
)


def _rounded(layer: Any, sample: torch.Tensor | None) -> dict[str, Any]:
    """
    A few channels of a transformer's hidden state are far larger than the rest. Given a `sample`
    of its inputs, the layer centres and scales each channel, and its weights make up for that.
    """
    weight, evened = matrix(layer), None
    offset = None if layer.bias is None else layer.bias.detach().clone()
    if sample is not None:
        mean = sample.mean(0)
        reach = (sample - mean).abs().amax(0)
        reach = reach.clamp(min=float(reach.median()) + 1e-6)
        widest = torch.maximum(weight.amax(0), -weight.amin(0))
        scale = (widest.clamp(min=1e-6) / reach).sqrt()
        evened, offset = (mean, scale), weight @ mean + (0 if offset is None else offset)
        weight = weight / scale
    return {"matrix": tuple(Int8Matrix.of(weight)), "offset": offset, "evened": evened}


class _Int8Linear(torch.nn.Module):
    """Only with the `exact` matrix does it give gradients."""

    weight = None  # T5 looks at it, to choose a type for the layer's input.

    def __init__(self, rounded: dict[str, Any], exact: torch.Tensor | None) -> None:
        super().__init__()
        self.product = Int8Product(Int8Matrix(*rounded["matrix"]), rounded["offset"])
        self.evened, self._exact = rounded["evened"], exact

    @cached_property
    def transposed(self) -> Int8Product:
        assert self._exact is not None
        return Int8Product(Int8Matrix.of(self._exact.T))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if inputs.requires_grad and torch.is_grad_enabled():
            return _WithGradient.apply(inputs, self)
        if self.evened is None:
            return self.product(inputs)
        return self.product((inputs - self.evened[0]).mul_(self.evened[1]), overwrite=True)


class _WithGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, layer: _Int8Linear) -> torch.Tensor:
        context.layer = layer
        return layer.forward(inputs).detach()

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.layer.transposed(gradients[0]), None


@torch.no_grad()
def int8_copy(
    model: torch.nn.Module,
    calibrate: Callable[[], object] | None = None,
    beside: bool = False,
    spared: str | None = None,
    source: str | None = None,
) -> Any:
    """
    A copy whose large matrices are in int8; or `None` where that would gain nothing. `calibrate`
    puts a typical input through `model`. Layers whose names end in `spared` stay floats.

    A copy to use `beside` the model shares its other weights, and gives gradients at its inputs.
    Any other copy stands alone, with its embeddings in float16, so that the model's file, mapped
    into memory, can be let go.
    If the model is as it was loaded from the hub's `source`, the matrices are kept on disk.
    """
    layers = large_layers(model)
    floats = {n: in_bfloat16(each) for n, each in layers.items() if spared and n.endswith(spared)}
    layers = {name: layer for name, layer in layers.items() if name not in floats}
    if not layers:
        return None
    make = partial(_calibrated, layers, calibrate)
    code = [code_digest(__name__), code_digest(Int8Matrix.__module__)]
    rounded = cached(source, [code, cpu_has("vnni"), list(layers)], make) if source else make()
    whole = {n: _Int8Linear(rounded[n], matrix(layers[n]) if beside else None) for n in layers}
    tables = {} if beside else float16_embeddings(model)
    twin = with_layers(model, floats | whole | tables, shares=beside)
    use_unpadded_attention(twin)
    return twin


def _calibrated(layers: dict[str, Any], calibrate: Callable[[], object] | None) -> dict[str, Any]:
    samples: dict[str, torch.Tensor] = {}

    def note(name: str, layer: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
        samples[name] = inputs[0].flatten(0, -2).clone()

    if calibrate:
        with ExitStack() as hooks:
            for name, layer in layers.items():
                hooks.enter_context(layer.register_forward_pre_hook(partial(note, name)))
            calibrate()
    return {name: _rounded(layer, samples.get(name)) for name, layer in layers.items()}
