"""A small causal language model, which judges how well a passage reads."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from torch import Tensor
from transformers import AutoModelForCausalLM

from mice_allennlp.engines.networks import Network, Runner, is_converted, runner, torch_runner
from mice_allennlp.nn.batching import Batcher, padded_ids
from mice_allennlp.nn.devices import exclusive, torch_device
from mice_allennlp.nn.pretrained import load_config, load_tokenizer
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


class _Losses(Network):
    auto_class, role = AutoModelForCausalLM, "language model"
    example = [[5, 6, 7], [5, 6, 0]], [[1, 1, 1], [1, 1, 0]], [[6, 7, 8], [6, 7, 0]]

    def forward(self, ids: Tensor, mask: Tensor, targets: Tensor) -> tuple[Tensor]:
        """Shape: (rows, tokens)."""
        logits = self.model(input_ids=ids, attention_mask=mask, use_cache=False).logits
        return (-logits.log_softmax(-1).gather(2, targets[:, :, None])[:, :, 0],)


class LanguageModel:
    def __init__(self, path: str, cuda_device: int = -1) -> None:
        self.config, self.cuda_device = load_config(path, _Losses.role), cuda_device
        self.path, self.tokenizer = path, load_tokenizer(path, _Losses.role)
        self.start = self.tokenizer.bos_token_id
        if self.start is None:
            self.start = self.tokenizer.eos_token_id
        self.batcher = Batcher.on(torch_device(cuda_device), 16, tokens=_MAX_TOKENS)
        self._exact = torch_runner(_Losses, path, cuda_device)

    @cached_property
    def _quantized(self) -> Runner:
        if not is_converted(self.config, self.cuda_device):
            return self._exact
        return runner(_Losses, self.path, self.config, self.cuda_device)

    @exclusive()
    def losses(self, passages: Sequence[str], quantized: bool = False) -> list[Loss]:
        """`quantized` losses are quicker on a CPU, and off by about 0.05 nats a token."""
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
        run = self._quantized if quantized else self._exact
        scored = self.batcher.map(partial(self._totals, run), [ids for _, ids in pieces], len)
        for (index, _), total in zip(pieces, scored, strict=True):
            totals[index] += total
        return [Loss(total, len(ids)) for total, ids in zip(totals, encoded, strict=True)]

    def _totals(self, run: Runner, rows: list[list[int]]) -> list[float]:
        ids, mask = padded_ids([[self.start, *row[:-1]] for row in rows])
        (losses,) = run(ids, mask, padded_ids(rows)[0])
        return (losses * mask).sum(1).tolist()


@lru_cache(maxsize=1)
def shared_language_model(path: str, cuda_device: int) -> LanguageModel:
    """One copy serves both the search and the perplexity ratio."""
    return LanguageModel(path, cuda_device)
