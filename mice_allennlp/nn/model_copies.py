"""Copies of a model with its large layers replaced."""

import copy
from collections.abc import Mapping
from functools import cache
from typing import Any

import torch
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

_FEWEST_WEIGHTS = 2**17
_FEWEST_TOKENS = 10_000


def large_layers(model: torch.nn.Module) -> dict[str, Any]:
    """By name. Only a float32 model on a CPU has any that are worth replacing."""
    if any(w.device.type != "cpu" or w.dtype != torch.float32 for w in model.parameters()):
        return {}
    return {
        name: layer
        for name, layer in model.named_modules()
        if type(layer) in (torch.nn.Linear, Conv1D) and matrix(layer).numel() >= _FEWEST_WEIGHTS
    }


def matrix(layer: Any) -> torch.Tensor:
    """Shape: (outputs, inputs)."""
    return (layer.weight.T if isinstance(layer, Conv1D) else layer.weight).detach()


class _Float16Embedding(torch.nn.Module):
    def __init__(self, weight: torch.Tensor) -> None:
        super().__init__()
        self._weight = weight.detach().half()

    @property
    def weight(self) -> torch.Tensor:
        """For a head that multiplies by the table itself."""
        return self._weight.float()

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self._weight[ids].float()


def float16_embeddings(model: torch.nn.Module) -> dict[str, torch.nn.Module]:
    """By name, a vocabulary's tables at half the size. Those that share their weights still do."""
    halved = cache(_Float16Embedding)
    return {
        name: halved(table.weight)
        for name, table in model.named_modules()
        if type(table) is torch.nn.Embedding and table.num_embeddings >= _FEWEST_TOKENS
    }


def with_layers(
    model: torch.nn.Module, layers: Mapping[str, torch.nn.Module], shares: bool = True
) -> Any:
    """Unless the copy `shares` the other weights, the model's file can be let go from memory."""
    known: dict[int, Any] = {id(weight): weight for weight in model.parameters() if shares}
    for name, module in model.named_modules():
        if name in layers:
            known[id(module)] = layers[name]
        elif type(module) is NewGELUActivation:  # The same function, in one step for its eight.
            known[id(module)] = torch.nn.GELU("tanh")
    return copy.deepcopy(model, known)
