"""Getting at a model's input embeddings during its own forward pass."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch


def word_embedding_layers(transformer: Any) -> list[torch.nn.Module]:
    """The transformer's table of words, and every layer that shares its weights (as T5's do)."""
    weight = transformer.get_input_embeddings().weight
    return [
        module
        for module in transformer.modules()
        if isinstance(module, torch.nn.Embedding) and module.weight is weight
    ]


class EmbeddingHook:
    """
    Makes the output of the first wanted call to one of `layers` a leaf to differentiate against.

    That works for frozen embeddings too, and spares the gradients of all the parameters.
    """

    def __init__(
        self,
        layers: Iterable[torch.nn.Module],
        scale: float = 1.0,
        wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        self.layers, self.scale, self.wanted = list(layers), scale, wanted
        self.leaves: list[torch.Tensor] = []
        self.inputs: list[tuple[torch.Tensor, ...]] = []

    def __call__(self, layer: torch.nn.Module, inputs: Any, output: torch.Tensor) -> Any:
        if self.leaves or not self.wanted():
            return None
        self.leaves.append(output.detach().clone().requires_grad_())
        self.inputs.append(inputs)
        # The model sees scaled embeddings, and the leaf gets the gradient at that point.
        return self.leaves[0] + output.detach() * (self.scale - 1)


@contextmanager
def hooked(hooks: Iterable[EmbeddingHook]) -> Iterator[None]:
    handles = [layer.register_forward_hook(hook) for hook in hooks for layer in hook.layers]
    # cuDNN refuses an RNN's backward pass in eval mode. `cudnn.flags` would reset its other flags.
    enabled, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.backends.cudnn.enabled = enabled
        for handle in handles:
            handle.remove()


def by_sequence(hook: EmbeddingHook, tensor: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
    """A hooked transformer's tensor as (sequences, positions, width), to go with `ids`."""
    seen = hook.inputs[0][0] if hook.inputs[0] else ids
    if seen.shape == ids.T.shape and not torch.equal(seen, ids) and torch.equal(seen.T, ids):
        tensor = tensor.transpose(0, 1)  # XLNet puts positions first.
    return tensor.reshape(ids.size(0), -1, tensor.size(-1))


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()
