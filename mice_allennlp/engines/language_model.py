"""A small causal language model, which measures the perplexity of a passage."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch.nn.functional import cross_entropy
from transformers import AutoModelForCausalLM

from mice_allennlp.engines.batching import CPU_TOKENS, Batcher
from mice_allennlp.engines.devices import exclusive, padded, torch_device
from mice_allennlp.engines.pretrained import load_model, load_tokenizer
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
    """In float32, since its losses are reported as they are."""

    def __init__(self, path: str, cuda_device: int = -1) -> None:
        self.model = load_model(AutoModelForCausalLM, path, "language model").float()
        self.tokenizer = load_tokenizer(path, "language model")
        self.model.to(torch_device(cuda_device)).eval()
        self.start = self.tokenizer.bos_token_id
        if self.start is None:
            self.start = self.tokenizer.eos_token_id
        self.batcher = Batcher.on(self.model.device, 16, tokens=CPU_TOKENS)

    @exclusive()
    def losses(self, passages: Sequence[str]) -> list[Loss]:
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
        totals = [0.0] * len(passages)
        scored = self.batcher.map(self._totals, [ids for _, ids in pieces], len)
        for (index, _), total in zip(pieces, scored, strict=True):
            totals[index] += total
        return [Loss(total, len(ids)) for total, ids in zip(totals, encoded, strict=True)]

    @torch.no_grad()
    def _totals(self, rows: list[list[int]]) -> list[float]:
        targets, mask = padded(rows, self.model.device)
        ids, _ = padded([[self.start, *row[:-1]] for row in rows], self.model.device)
        logits = self.model(input_ids=ids, attention_mask=mask.long(), use_cache=False).logits
        # Row by row, which spares a second tensor of that size.
        pairs = zip(logits, targets, strict=True)
        losses = torch.stack([cross_entropy(*pair, reduction="none") for pair in pairs])
        return (losses * mask).sum(1).tolist()
