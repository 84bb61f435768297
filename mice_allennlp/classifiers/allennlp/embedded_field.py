"""One vector for each token of an AllenNLP field, whatever its indexers do to the tokens."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from allennlp.data import TextFieldTensors
from allennlp.modules import TextFieldEmbedder
from allennlp.modules.token_embedders import EmptyEmbedder, PretrainedTransformerEmbedder

from mice_allennlp.classifiers.embedding_hooks import EmbeddingHook, word_embedding_layers


def hook_field(
    model: torch.nn.Module, tensors: TextFieldTensors, scale: float, stack: ExitStack
) -> "list[TokenHook]":
    """
    Until `stack` closes, hooks every token embedder while the model embeds this field. A model
    may embed two fields with one layer, so the field is known by its very tensors.
    """
    hooks, is_active = [], False

    def note_field(embedder: torch.nn.Module, inputs: tuple[Any, ...]) -> None:
        nonlocal is_active
        is_active = not inputs or _addresses(inputs[0]) == _addresses(tensors)

    for embedder in (each for each in model.modules() if isinstance(each, TextFieldEmbedder)):
        stack.enter_context(embedder.register_forward_pre_hook(note_field))
        for key in sorted(tensors):
            layer = getattr(embedder, f"token_embedder_{key}", None)
            if layer is not None and not isinstance(layer, EmptyEmbedder):
                hooks.append(TokenHook(layer, tensors[key], scale, lambda: is_active))
                stack.enter_context(hooks[-1].attached())
    return hooks


def _addresses(tensors: TextFieldTensors) -> set[int]:
    return {tensor.data_ptr() for group in tensors.values() for tensor in group.values()}


class TokenHook(EmbeddingHook):
    """On one token embedder: a transformer at its table of words, and others at their output."""

    def __init__(self, layer: Any, tensors: Any, scale: float, wanted: Callable[[], bool]) -> None:
        inner = (
            each for each in layer.modules() if isinstance(each, PretrainedTransformerEmbedder)
        )
        self.tensors, self.transformer = tensors, next(inner, None)
        tables = self.transformer and word_embedding_layers(self.transformer.transformer_model)
        super().__init__(tables or [layer], scale, wanted)

    def per_token(self, tensor: torch.Tensor, mean: bool) -> torch.Tensor:
        """The leaf, or its gradient. Shape: (sequences, tokens, width)."""
        if self.transformer is None:
            return tensor.flatten(0, -3)
        pieces = self.by_sequence(tensor, self.tensors["token_ids"].flatten(0, -2))
        pieces = _unfolded(pieces, self.transformer)
        if "offsets" not in self.tensors:
            return pieces
        # The mismatched indexer gives each word's first and last piece, or -1 if it has none.
        first, last = self.tensors["offsets"].flatten(0, -3).unsqueeze(-1).unbind(-2)
        positions = torch.arange(pieces.size(1), device=pieces.device)
        weights = ((first <= positions) & (positions <= last)).to(pieces.dtype)
        if mean:
            weights = weights / weights.sum(-1, keepdim=True).clamp(min=1)
        return weights @ pieces


def _unfolded(pieces: torch.Tensor, embedder: PretrainedTransformerEmbedder) -> torch.Tensor:
    """Drops the start and end tokens that folding put between the segments."""
    length, count = embedder._max_length, pieces.size(1)
    if length is None or count <= length:
        return pieces
    starts, ends = embedder._num_added_start_tokens, embedder._num_added_end_tokens
    return pieces[
        :, [i for i in range(count) if i < starts or starts <= i % length < length - ends]
    ]
