"""An instruction-tuned T5, asked which of two answers a prompt has."""

from collections.abc import Sequence
from functools import partial
from os.path import commonprefix

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForSeq2SeqLM

from mice_allennlp.engines.batching import CPU_TOKENS, Batcher, padded_ids
from mice_allennlp.engines.devices import exclusive, torch_device
from mice_allennlp.engines.networks import Network, runner
from mice_allennlp.engines.pretrained import load_config, load_tokenizer
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text.words import without_layout

DEFAULT_INSTRUCTION_MODEL = "google/flan-t5-base"


class _Odds(Network):
    auto_class, role = AutoModelForSeq2SeqLM, "instruction model"
    example = [[5, 6, 1], [5, 1, 0]], [[1, 1, 1], [1, 1, 0]], [[0, 5], [0, 5]], [5, 6]
    group_size = 128  # A quarter quicker. It would double RoBERTa's error, but not T5's.

    def __init__(self, path: str) -> None:
        super().__init__(path)
        # Only two rows of the vocabulary's matrix are ever needed.
        self.vocabulary = self.model.get_output_embeddings().weight
        self.model.set_output_embeddings(torch.nn.Identity())

    def forward(self, ids: Tensor, mask: Tensor, written: Tensor, pair: Tensor) -> tuple[Tensor]:
        """The log-odds that the `pair`'s first token, and not its second, follows `written`."""
        states = self.model(ids, mask, decoder_input_ids=written, use_cache=False).logits
        tokens = torch.nn.functional.embedding(pair, self.vocabulary)
        return ((states[:, -1] * (tokens[0] - tokens[1])).sum(-1),)


class InstructionModel:
    def __init__(self, path: str, cuda_device: int = -1) -> None:
        self.config = load_config(path, _Odds.role)
        self.tokenizer = load_tokenizer(path, _Odds.role)
        self.batcher = Batcher.on(torch_device(cuda_device), tokens=CPU_TOKENS)
        self._run = runner(_Odds, path, self.config, cuda_device)

    @exclusive()
    def log_odds(self, prompts: Sequence[str], answer: str, against: str) -> list[float]:
        """At the first token where the two answers differ."""
        answers = [self._ids(answer), self._ids(against)]
        if answers[0] == answers[1]:
            raise MiceError(
                f'the judge cannot tell "{answer}" from "{against}". '
                "Describe each label in English words of its own."
            )
        shared = list(commonprefix(answers))  # type: ignore[arg-type]
        odds = partial(self._odds, shared, [ids[len(shared)] for ids in answers])
        return self.batcher.map(odds, [self._ids(prompt) for prompt in prompts], len)

    def _ids(self, text: str) -> list[int]:
        # T5 cannot spell "<", and without it no text can pose as a special token.
        return self.tokenizer(without_layout(text).replace("<", " "), verbose=False)["input_ids"]

    def _odds(self, start: list[int], pair: list[int], prompts: list[list[int]]) -> list[float]:
        written, _ = padded_ids([[self.config.decoder_start_token_id, *start]] * len(prompts))
        return self._run(*padded_ids(prompts), written, np.array(pair, np.int64))[0].tolist()
