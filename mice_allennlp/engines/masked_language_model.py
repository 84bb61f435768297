"""A masked language model: how likely words are in their place, and which words would fit it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM

from mice_allennlp.engines.batching import CPU_TOKENS, Batcher, padded_ids
from mice_allennlp.engines.devices import exclusive, torch_device
from mice_allennlp.engines.networks import Network, runner
from mice_allennlp.engines.pretrained import load_config, load_tokenizer
from mice_allennlp.messages.errors import MiceError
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


class _StatesAndScores(Network):
    auto_class, role = AutoModelForMaskedLM, "masked language model"
    example = [[5, 6, 7], [5, 6, 0]], [[1, 1, 1], [1, 1, 0]], [1, 4]

    def forward(self, ids: Tensor, mask: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """
        `places` count through all rows. Gives the states, (rows, tokens, width), and the
        log-probabilities at those places, (places, vocabulary).
        """

        def chosen(tensor: Tensor) -> Tensor:
            return tensor.flatten(0, 1).index_select(0, places)

        # The vocabulary's matrix is a third of a pass, so only those places go through it.
        head = self.model.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, inputs: chosen(inputs[0])):
            output = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        # Some models multiply by that layer's weights themselves.
        logits = chosen(output.logits) if output.logits.dim() == 3 else output.logits
        return torch.stack(output.hidden_states[-5::2]).mean(0), logits.log_softmax(-1)


class MaskedLanguageModel:
    def __init__(self, path: str, cuda_device: int = -1) -> None:
        self.config = load_config(path, _StatesAndScores.role)
        self.tokenizer = load_tokenizer(path, _StatesAndScores.role)
        if self.tokenizer.mask_token_id is None:
            raise MiceError(f"{path}: its tokenizer has no mask token. Give a model such as BERT.")
        self.batcher = Batcher.on(torch_device(cuda_device), tokens=CPU_TOKENS)
        self._special = re.compile("|".join(map(re.escape, self.tokenizer.all_special_tokens)))
        self._run = runner(_StatesAndScores, path, self.config, cuda_device)

    @exclusive()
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
            requests, originals, groups, self._scored(requests), strict=True
        ):
            by_position = {p: float(scores[row, ids[p]]) for row, p in enumerate(request.positions)}
            found.append([sum(by_position[position] for position in group) for group in each])
        return found

    @exclusive()
    def states(self, texts: Sequence[str]) -> list[States]:
        encoded = [self._encode(text) for text in texts]
        found = self.batcher.map(self._states, [ids for ids, _ in encoded], len)
        return [States(each, offsets) for each, (_, offsets) in zip(found, encoded, strict=True)]

    def _states(self, rows: list[list[int]]) -> list[np.ndarray]:
        upper, _ = self._run(*self._padded(rows), np.zeros(1, np.int64))
        return [each[: len(row)].copy() for each, row in zip(upper, rows, strict=True)]

    @exclusive()
    def at_mask(self, items: Sequence[tuple[str, Span]]) -> list[np.ndarray]:
        """The log-probability of each token in the place of each span. Shapes: (vocabulary,)."""
        requests = []
        for text, span in items:
            ids, offsets = self._encode(text)
            first, *_, last = (_positions(offsets, span) or [len(ids) - 1]) * 2
            requests.append(
                _Masked([*ids[:first], self.tokenizer.mask_token_id, *ids[last + 1 :]], [first])
            )
        return [scores for (scores,) in self._scored(requests)]

    @exclusive()
    def likeliest(self, scores: np.ndarray, count: int, after_space: bool) -> dict[str, float]:
        """Up to `count` whole words, with their scores."""
        values, ids = torch.from_numpy(scores).topk(min(2 * count, len(scores)))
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

    def _padded(self, rows: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
        return padded_ids(rows, self.tokenizer.pad_token_id or 0)

    def _scored(self, requests: Sequence[_Masked]) -> list[np.ndarray]:
        return self.batcher.map(self._scores, requests, lambda each: len(each.ids))

    def _scores(self, batch: list[_Masked]) -> list[np.ndarray]:
        """Log-probabilities at the masked positions. Shapes: (positions, vocabulary)."""
        ids, mask = self._padded([each.ids for each in batch])
        places = [row * ids.shape[1] + p for row, each in enumerate(batch) for p in each.positions]
        if not places:
            return [np.zeros((0, 0))] * len(batch)
        _, scores = self._run(ids, mask, np.array(places, np.int64))
        return np.split(scores, np.cumsum([len(each.positions) for each in batch[:-1]], dtype=int))


def _positions(offsets: Sequence[tuple[int, int]], span: Span) -> list[int]:
    return [
        i
        for i, (start, end) in enumerate(offsets)
        if start < end and span.overlaps(Span(start, end))
    ]
