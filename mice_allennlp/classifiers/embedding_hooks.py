"""Getting at a model's input embeddings during its own forward pass."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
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
    Makes the output of the first wanted call to one of `layers` a `leaf` to differentiate against.

    That works for frozen embeddings too, and spares the gradients of all the parameters.
    """

    def __init__(
        self, layers: list[torch.nn.Module], scale: float, wanted: Callable[[], bool] = lambda: True
    ) -> None:
        self.layers, self.scale, self.wanted = layers, scale, wanted
        self.leaf: Any = None

    def __call__(self, layer: torch.nn.Module, inputs: Any, output: torch.Tensor) -> Any:
        if self.leaf is not None or not self.wanted():
            return None
        self.leaf, self._inputs = output.detach().clone().requires_grad_(), inputs
        # The model sees scaled embeddings, and the leaf gets the gradient at that point.
        return self.leaf + output.detach() * (self.scale - 1)

    @contextmanager
    def attached(self) -> Iterator[None]:
        with ExitStack() as stack, torch.enable_grad():
            for layer in self.layers:
                stack.enter_context(layer.register_forward_hook(self))
            # cuDNN refuses an RNN's backward pass in eval mode. `cudnn.flags` resets other flags.
            stack.callback(setattr, torch.backends.cudnn, "enabled", torch.backends.cudnn.enabled)
            torch.backends.cudnn.enabled = False
            yield

    def by_sequence(self, tensor: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
        """A transformer's leaf or its gradient, to go with `ids`: (sequences, positions, width)."""
        seen = self._inputs[0] if self._inputs else ids
        if seen.shape == ids.T.shape and not torch.equal(seen, ids) and torch.equal(seen.T, ids):
            tensor = tensor.transpose(0, 1)  # XLNet puts positions first.
        return tensor.reshape(ids.size(0), -1, tensor.size(-1))


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()
