"""Sparing a classifier's last layer the tokens that its head never reads."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch

from mice_allennlp.nn.model_copies import large_layers

# Those after the last attention: its output's matrix, and the feed-forward block's two.
_LAST_LAYERS = 3


class _FirstTokenOnly(torch.nn.Module):
    def __init__(self, layer: torch.nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.layer(inputs[:, :1]).repeat(1, inputs.size(1), 1)


def first_token_layers(model: torch.nn.Module, logits: Callable[[], np.ndarray]) -> list[str]:
    """The last layers, if the `logits` are still numbers when their other tokens' are not."""
    layers, shapes = large_layers(model), {}

    def note(name: str, layer: Any, inputs: Any, output: torch.Tensor) -> None:
        shapes[name] = output.shape

    def spoil(name: str, layer: Any, inputs: Any, output: torch.Tensor) -> None:
        output[:, 1:] = torch.nan

    def are_numbers(names: Any, hook: Callable) -> bool:
        with ExitStack() as hooks:
            for name in names:
                hooks.enter_context(layers[name].register_forward_hook(partial(hook, name)))
            return bool(np.isfinite(logits()).all())

    are_numbers(layers, note)
    last = [name for name, shape in shapes.items() if len(shape) == 3 and shape[1] > 1]
    return last[-_LAST_LAYERS:] if are_numbers(last[-_LAST_LAYERS:], spoil) else []


def use_first_token_only(model: torch.nn.Module, names: list[str]) -> None:
    for name in names:
        parent, _, child = name.rpartition(".")
        setattr(model.get_submodule(parent), child, _FirstTokenOnly(model.get_submodule(name)))
