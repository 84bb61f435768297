"""A model of entailment, as for zero-shot classification: does a statement hold of a text?"""

import re
from collections.abc import Sequence

import numpy as np
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from mice_allennlp.engines.batching import CPU_TOKENS, Batcher, padded_ids
from mice_allennlp.engines.devices import exclusive, torch_device
from mice_allennlp.engines.networks import Network, runner
from mice_allennlp.engines.pretrained import load_config, load_tokenizer
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text.words import without_layout

DEFAULT_ENTAILMENT_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
_MAX_TOKENS = 400


class _Logits(Network):
    auto_class, role = AutoModelForSequenceClassification, "entailment model"
    example = [[1, 6, 7, 2], [1, 6, 2, 0]], [[1, 1, 1, 1], [1, 1, 1, 0]]

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor]:
        return (self.model(input_ids=ids, attention_mask=mask).logits,)


class EntailmentModel:
    def __init__(self, path: str, cuda_device: int = -1) -> None:
        self.config = load_config(path, _Logits.role)
        found = [i for i, x in self.config.id2label.items() if x.casefold().startswith("entail")]
        if not found:
            raise MiceError(f'{path}: it has no label "entailment". Give a zero-shot classifier.')
        self._entailment, self.tokenizer = found[0], load_tokenizer(path, _Logits.role)
        self._special = re.compile("|".join(map(re.escape, self.tokenizer.all_special_tokens)))
        self.batcher = Batcher.on(torch_device(cuda_device), tokens=CPU_TOKENS)
        self._run = runner(_Logits, path, self.config, cuda_device)

    @exclusive()
    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """That each pair's statement follows from its text."""
        return self.batcher.map(self._odds, [self._ids(*pair) for pair in pairs], len)

    def _ids(self, *pair: str) -> list[int]:
        texts = (self._special.sub(" ", without_layout(each)) for each in pair)
        return self.tokenizer(*texts, truncation=True, max_length=_MAX_TOKENS)["input_ids"]

    def _odds(self, rows: list[list[int]]) -> list[float]:
        (logits,) = self._run(*padded_ids(rows, self.tokenizer.pad_token_id or 0))
        others = np.delete(logits, self._entailment, 1)
        return (logits[:, self._entailment] - np.logaddexp.reduce(others, 1)).tolist()
