"""A small causal language model, which judges how well a passage reads."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import torch
from torch.nn.functional import cross_entropy
from transformers import AutoModelForCausalLM

from mice_allennlp.nn.batching import INT8_TOKENS, Batcher
from mice_allennlp.nn.devices import padded, torch_device
from mice_allennlp.nn.pretrained import load_model, load_tokenizer
from mice_allennlp.nn.quantization import TYPICAL_TEXT, int8_copy
from mice_allennlp.text.words import without_layout

DEFAULT_LANGUAGE_MODEL = "distilbert/distilgpt2"
_MAX_TOKENS = 128


class Loss(NamedTuple):
    """A passage's negative log-likelihood in nats, and how many tokens share it."""

    total: float
    tokens: int

    @property
    def mean(self) -> float:
        return self.total / max(1, self.tokens)


class LanguageModel:
    def __init__(self, path: str, cuda_device: int = -1) -> None:
        self.model = load_model(AutoModelForCausalLM, path, "language model").float()
        self.path, self.tokenizer = path, load_tokenizer(path, "language model")
        self.model.to(torch_device(cuda_device)).eval()
        self.start = self.tokenizer.bos_token_id
        if self.start is None:
            self.start = self.tokenizer.eos_token_id
        self.batcher = Batcher.on(self.model.device, 16, tokens=INT8_TOKENS)

    @cached_property
    def _quantized_model(self) -> Any:
        typical = self.tokenizer(TYPICAL_TEXT, add_special_tokens=False)["input_ids"][:_MAX_TOKENS]
        calibrate = partial(self._totals, self.model, [typical])
        return int8_copy(self.model, calibrate, beside=True, source=self.path) or self.model

    def losses(self, passages: Sequence[str], quantized: bool = False) -> list[Loss]:
        """`quantized` losses take a third of the time on a CPU, and are off by about a nat."""
        if not passages:
            return []
        cleaned = [without_layout(passage).strip() for passage in passages]
        encoded = self.tokenizer(cleaned, add_special_tokens=False, verbose=False)["input_ids"]
        # A passage of any length is read in pieces, which bounds the memory for its logits.
        pieces = [
            (index, ids[start : start + _MAX_TOKENS])
            for index, ids in enumerate(encoded)
            for start in range(0, len(ids), _MAX_TOKENS)
        ]
        model = self._quantized_model if quantized else self.model
        totals = [0.0] * len(passages)
        rows = [ids for _, ids in pieces]
        scored = self.batcher.map(partial(self._totals, model), rows, len, key=model)
        for (index, _), total in zip(pieces, scored, strict=True):
            totals[index] += total
        return [Loss(total, len(ids)) for total, ids in zip(totals, encoded, strict=True)]

    @torch.no_grad()
    def _totals(self, model: Any, rows: list[list[int]]) -> list[float]:
        targets, mask = padded(rows, self.model.device)
        ids, _ = padded([[self.start, *row[:-1]] for row in rows], self.model.device)
        logits = model(input_ids=ids, attention_mask=mask.long(), use_cache=False).logits.float()
        # Row by row, which spares a second tensor of that size.
        losses = torch.stack(list(map(partial(cross_entropy, reduction="none"), logits, targets)))
        return (losses.double() * mask).sum(1).tolist()


@lru_cache(maxsize=1)
def shared_language_model(path: str, cuda_device: int) -> LanguageModel:
    """One copy serves both the search and the perplexity ratio."""
    return LanguageModel(path, cuda_device)
