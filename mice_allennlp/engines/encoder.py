"""A small sentence encoder, whose vectors are close for words and phrases of like meaning."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel

from mice_allennlp.engines.batching import Batcher
from mice_allennlp.engines.devices import padded
from mice_allennlp.engines.pretrained import load_model, load_tokenizer

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MAX_TOKENS = 48


class Encoder:
    """It reads a few hundred short texts in a run, so it stays on the CPU."""

    def __init__(self, path: str) -> None:
        self._model = load_model(AutoModel, path, "encoder").float().eval()
        self._tokenizer = load_tokenizer(path, "encoder")

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """Each of length 1. Shape: (texts, width)."""
        valid = [text.encode(errors="replace").decode() for text in texts]
        ids = self._tokenizer(valid, truncation=True, max_length=_MAX_TOKENS)["input_ids"]
        return np.array(Batcher.on(self._model.device).map(self._pooled, ids, len))

    @torch.no_grad()
    def _pooled(self, rows: list[list[int]]) -> list[np.ndarray]:
        ids, mask = padded(rows, self._model.device)
        states = self._model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        return list(torch.nn.functional.normalize((states * mask[..., None]).sum(1)).numpy())
