"""One vector for each token of an AllenNLP field, whatever its indexers do to the tokens."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from allennlp.data import TextFieldTensors
from allennlp.modules import TextFieldEmbedder
from allennlp.modules.token_embedders import EmptyEmbedder, PretrainedTransformerEmbedder

from mice_allennlp.classifiers.embedding_hooks import (
    EmbeddingHook,
    by_sequence,
    hooked,
    word_embedding_layers,
)
from mice_allennlp.common.errors import MiceError


class EmbeddedField:
    """
    Hooks every token embedder of a model while it embeds one field, and no other.

    A model may embed two fields with one layer, so the field is known by its very tensors.
    """

    def __init__(self, model: torch.nn.Module, tensors: TextFieldTensors, scale: float) -> None:
        self.tensors = tensors
        self._active = False
        self._embedders = [m for m in model.modules() if isinstance(m, TextFieldEmbedder)]
        self._sources = [
            _Source(layer, tensors[key], scale, self)
            for embedder in self._embedders
            for key in sorted(tensors)
            if (layer := getattr(embedder, f"token_embedder_{key}", None)) is not None
            and not isinstance(layer, EmptyEmbedder)
        ]

    def is_active(self) -> bool:
        return self._active

    @contextmanager
    def watching(self) -> Iterator[None]:
        handles = [m.register_forward_pre_hook(self._note_field) for m in self._embedders]
        try:
            with hooked(source.hook for source in self._sources):
                yield
        finally:
            for handle in handles:
                handle.remove()

    def _note_field(self, embedder: torch.nn.Module, inputs: tuple[Any, ...]) -> None:
        self._active = not inputs or _addresses(inputs[0]) == _addresses(self.tensors)

    @property
    def sources(self) -> "list[_Source]":
        """The token embedders that saw the field."""
        used = [source for source in self._sources if source.hook.leaves]
        if not used:
            raise MiceError("the model does not embed the text through a TextFieldEmbedder.")
        return used


def _addresses(tensors: TextFieldTensors) -> set[int]:
    return {tensor.data_ptr() for group in tensors.values() for tensor in group.values()}


class _Source:
    """One token embedder. A transformer is hooked at its table of words, others at the output."""

    def __init__(
        self,
        layer: torch.nn.Module,
        tensors: dict[str, torch.Tensor],
        scale: float,
        field: EmbeddedField,
    ) -> None:
        self.tensors = tensors
        self.transformer: Any = next(
            (m for m in layer.modules() if isinstance(m, PretrainedTransformerEmbedder)), None
        )
        layers = (
            word_embedding_layers(self.transformer.transformer_model)
            if self.transformer
            else [layer]
        )
        self.hook = EmbeddingHook(layers, scale, field.is_active)

    def per_token(self, tensor: torch.Tensor, mean: bool) -> torch.Tensor:
        """The hook's output, or its gradient. Shape: (sequences, tokens, width)."""
        if self.transformer is None:
            return tensor.flatten(0, -3)
        pieces = by_sequence(self.hook, tensor, self.tensors["token_ids"].flatten(0, -2))
        pieces = self._unfolded(pieces)
        if "offsets" not in self.tensors:
            return pieces
        # The mismatched indexer gives each word's first and last piece, or -1 if it has none.
        first, last = self.tensors["offsets"].flatten(0, -3).unsqueeze(-1).unbind(-2)
        positions = torch.arange(pieces.size(1), device=pieces.device)
        weights = ((first <= positions) & (positions <= last)).to(pieces.dtype)
        if mean:
            weights = weights / weights.sum(-1, keepdim=True).clamp(min=1)
        return weights @ pieces

    def _unfolded(self, pieces: torch.Tensor) -> torch.Tensor:
        """Drops the start and end tokens that folding put between the segments."""
        length = self.transformer._max_length
        if length is None or pieces.size(1) <= length:
            return pieces
        starts = self.transformer._num_added_start_tokens
        ends = self.transformer._num_added_end_tokens
        kept = [
            i for i in range(pieces.size(1)) if i < starts or starts <= i % length < length - ends
        ]
        return pieces[:, kept]
