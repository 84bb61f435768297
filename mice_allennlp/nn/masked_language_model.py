"""A masked language model: how likely words are in their place, and which words would fit it."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AutoModelForMaskedLM

from mice_allennlp.common.errors import MiceError
from mice_allennlp.nn.batching import INT8_TOKENS, Batcher
from mice_allennlp.nn.devices import padded, torch_device
from mice_allennlp.nn.pretrained import load_model, load_tokenizer
from mice_allennlp.nn.quantization import TYPICAL_TEXT, int8_copy
from mice_allennlp.text.words import LAYOUT, UNSPACED, Span

DEFAULT_MASKED_MODEL = "FacebookAI/roberta-base"
MULTILINGUAL_MODEL = "FacebookAI/xlm-roberta-base"
_MAX_TOKENS = 256


class _Masked(NamedTuple):
    ids: list[int]
    positions: list[int]


class States(NamedTuple):
    """A text's hidden states, as the mean of three upper layers, and each token's span."""

    vectors: np.ndarray  # (tokens, width)
    offsets: list[tuple[int, int]]


class MaskedLanguageModel:
    def __init__(self, path: str, cuda_device: int = -1) -> None:
        model = load_model(AutoModelForMaskedLM, path, "masked language model").float()
        self.tokenizer = load_tokenizer(path, "masked language model")
        if self.tokenizer.mask_token_id is None:
            raise MiceError(f"{path}: its tokenizer has no mask token. Give a model such as BERT.")
        self.config, self.batcher = (
            model.config,
            Batcher.on(torch_device(cuda_device), tokens=INT8_TOKENS),
        )
        self._special = re.compile("|".join(map(re.escape, self.tokenizer.all_special_tokens)))
        ids = self._encode(TYPICAL_TEXT)[0]
        for position in range(5, len(ids) - 1, 7):
            ids[position] = self.tokenizer.mask_token_id
        model.to(torch_device(cuda_device)).eval()
        calibrate = partial(model, input_ids=torch.tensor([ids]))
        self.model = int8_copy(model, calibrate, source=path) or model

    def log_probs(self, items: Sequence[tuple[str, Sequence[Span]]]) -> list[list[float]]:
        """Masks all of an item's spans at once. Gives each span's log-probability."""
        requests, originals, groups = [], [], []
        for text, spans in items:
            ids, offsets = self._encode(text)
            groups.append([_positions(offsets, span) for span in spans])
            hidden = sorted({position for group in groups[-1] for position in group})
            mask = self.tokenizer.mask_token_id
            requests.append(
                _Masked([mask if i in hidden else t for i, t in enumerate(ids)], hidden)
            )
            originals.append(ids)
        found = []
        for request, ids, each, scores in zip(
            requests, originals, groups, self._run(requests), strict=True
        ):
            by_position = {p: float(scores[row, ids[p]]) for row, p in enumerate(request.positions)}
            found.append([sum(by_position[position] for position in group) for group in each])
        return found

    def states(self, texts: Sequence[str]) -> list[States]:
        encoded = [self._encode(text) for text in texts]
        found = self.batcher.map(self._states, [ids for ids, _ in encoded], len, self._states)
        return [States(each, offsets) for each, (_, offsets) in zip(found, encoded, strict=True)]

    @torch.no_grad()
    def _states(self, rows: list[list[int]]) -> list[np.ndarray]:
        ids, mask = padded(rows, self.model.device)
        layers = self.model.base_model(
            input_ids=ids.masked_fill(~mask, self.tokenizer.pad_token_id or 0),
            attention_mask=mask.long(),
            output_hidden_states=True,
        ).hidden_states
        upper = torch.stack(layers[-5::2]).mean(0).cpu().numpy()
        return [each[: len(row)].copy() for each, row in zip(upper, rows, strict=True)]

    def at_mask(self, items: Sequence[tuple[str, Span]]) -> list[torch.Tensor]:
        """The log-probability of each token in the place of each span. Shapes: (vocabulary,)."""
        requests = []
        for text, span in items:
            ids, offsets = self._encode(text)
            first, *_, last = (_positions(offsets, span) or [len(ids) - 1]) * 2
            requests.append(
                _Masked([*ids[:first], self.tokenizer.mask_token_id, *ids[last + 1 :]], [first])
            )
        return [scores for (scores,) in self._run(requests)]

    def likeliest(self, scores: torch.Tensor, count: int, after_space: bool) -> dict[str, float]:
        """Up to `count` whole words, with their scores."""
        values, ids = scores.topk(min(2 * count, len(scores)))
        words = [self.tokenizer.decode([index]).strip() for index in ids.tolist()]
        # A token that would be written otherwise in this place is only a piece of a word. In a
        # script with no spaces, any token may follow any other.
        again = self.tokenizer([" " * after_space + w for w in words], add_special_tokens=False)
        whole = [
            (word, value)
            for word, value, index, written in zip(
                words, values.tolist(), ids.tolist(), again["input_ids"], strict=True
            )
            if (written == [index] or UNSPACED.match(word))
            and word.isalnum()
            and np.isfinite(value)
        ]
        return dict(whole[:count])

    def _encode(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Layout and a literal `<mask>` become spaces, which keeps every offset."""
        for pattern in (LAYOUT, self._special):
            text = pattern.sub(lambda match: " " * len(match[0]), text)
        longest = min(_MAX_TOKENS, self.tokenizer.model_max_length)
        encoded: Any = self.tokenizer(
            text, return_offsets_mapping=True, truncation=True, max_length=longest
        )
        return encoded["input_ids"], encoded["offset_mapping"]

    def _run(self, requests: Sequence[_Masked]) -> list[torch.Tensor]:
        return self.batcher.map(self._scores, requests, lambda each: len(each.ids), self._scores)

    @torch.no_grad()
    def _scores(self, batch: list[_Masked]) -> list[torch.Tensor]:
        """Log-probabilities at the masked positions. Shapes: (positions, vocabulary)."""
        ids, mask = padded([each.ids for each in batch], self.model.device)
        ids = ids.masked_fill(~mask, self.tokenizer.pad_token_id or 0)
        rows = [row for row, each in enumerate(batch) for _ in each.positions]
        columns = [position for each in batch for position in each.positions]
        if not rows:
            return [torch.zeros(0, 0)] * len(batch)
        # The vocabulary's matrix is a third of a pass, so only the masked positions go through it.
        head = self.model.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, inputs: inputs[0][rows, columns]):
            logits = self.model(input_ids=ids, attention_mask=mask.long()).logits
        if logits.dim() == 3:  # The model multiplies by that layer's weights itself.
            logits = logits[rows, columns]
        return list(logits.log_softmax(-1).cpu().split([len(each.positions) for each in batch]))


def _positions(offsets: Sequence[tuple[int, int]], span: Span) -> list[int]:
    return [
        i
        for i, (start, end) in enumerate(offsets)
        if start < end and span.overlaps(Span(start, end))
    ]


@lru_cache(maxsize=1)
def shared_masked_model(path: str, cuda_device: int) -> MaskedLanguageModel:
    """One copy serves as editor and as judge."""
    return MaskedLanguageModel(path, cuda_device)
