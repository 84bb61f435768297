"""A model of entailment, as for zero-shot classification: does a statement hold of a text?"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import regex
import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from mice_allennlp.engines.batching import CPU_TOKENS, Batcher, padded_ids
from mice_allennlp.engines.devices import exclusive, torch_device
from mice_allennlp.engines.masked_language_model import States
from mice_allennlp.engines.networks import Network, runner
from mice_allennlp.engines.pretrained import load_config, load_tokenizer
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text.words import LAYOUT

DEFAULT_ENTAILMENT_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
_MAX_TOKENS = 400


class _LogitsAndStates(Network):
    auto_class, role = AutoModelForSequenceClassification, "zero-shot model"
    example = [[1, 6, 7, 2], [1, 6, 2, 0]], [[1, 1, 1, 1], [1, 1, 1, 0]]

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and the mean of the two layers below the last: (rows, tokens, width)."""
        output = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        return output.logits, torch.stack(output.hidden_states[-3:-1]).mean(0)


class EntailmentModel:
    def __init__(self, path: str, cuda_device: int = -1) -> None:
        self.config = load_config(path, _LogitsAndStates.role)
        found = [i for i, x in self.config.id2label.items() if x.casefold().startswith("entail")]
        if not found:
            raise MiceError(f'{path}: it has no label "entailment". Give a zero-shot classifier.')
        self._entailment, self.tokenizer = found[0], load_tokenizer(path, _LogitsAndStates.role)
        special = map(regex.escape, self.tokenizer.all_special_tokens)
        self._unread = regex.compile("|".join([LAYOUT.pattern, *special]))
        self.batcher = Batcher.on(torch_device(cuda_device), tokens=CPU_TOKENS)
        self._run = runner(_LogitsAndStates, path, self.config, cuda_device)
        # The changes of one sentence share the passes over its original.
        self.states = lru_cache(maxsize=64)(self._states)
        self._known_odds: Callable[[Any], list[float]] = lru_cache(maxsize=4096)(lambda pair: [])

    @exclusive()
    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """That each pair's statement follows from its text."""
        found = {pair: self._known_odds(pair) for pair in pairs}
        new = [pair for pair, known in found.items() if not known]
        rows = [self._encoded(*pair)["input_ids"] for pair in new]
        for pair, odds in zip(new, self.batcher.map(self._odds, rows, len), strict=True):
            found[pair].append(odds)
        return [found[pair][0] for pair in pairs]

    @exclusive()
    def _states(self, text: str) -> States:
        encoded = self._encoded(text)
        _, (states,) = self._run(*padded_ids([encoded["input_ids"]]))
        return States(states.copy(), encoded["offset_mapping"])

    def _encoded(self, *texts: str) -> Any:
        """Layout and a literal `[SEP]` become spaces, which keeps every offset."""
        plain = (self._unread.sub(lambda match: " " * len(match[0]), text) for text in texts)
        encodable = (text.encode(errors="replace").decode() for text in plain)
        return self.tokenizer(
            *encodable, truncation=True, max_length=_MAX_TOKENS, return_offsets_mapping=True
        )

    def _odds(self, rows: list[list[int]]) -> list[float]:
        logits, _ = self._run(*padded_ids(rows, self.tokenizer.pad_token_id or 0))
        others = np.delete(logits, self._entailment, 1)
        return (logits[:, self._entailment] - np.logaddexp.reduce(others, 1)).tolist()
