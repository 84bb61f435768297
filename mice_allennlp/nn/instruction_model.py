"""An instruction-tuned T5, asked which of two answers a prompt has."""

from collections.abc import Sequence
from functools import lru_cache, partial
from os.path import commonprefix

import torch
from transformers import AutoModelForSeq2SeqLM

from mice_allennlp.common.errors import MiceError
from mice_allennlp.nn.batching import INT8_TOKENS, Batcher
from mice_allennlp.nn.devices import padded, torch_device
from mice_allennlp.nn.pretrained import load_model, load_tokenizer
from mice_allennlp.nn.quantization import TYPICAL_TEXT, int8_copy
from mice_allennlp.text.words import without_layout

DEFAULT_INSTRUCTION_MODEL = "google/flan-t5-base"


class InstructionModel:
    def __init__(self, path: str, cuda_device: int = -1) -> None:
        model = load_model(AutoModelForSeq2SeqLM, path, "instruction model").float()
        self.tokenizer = load_tokenizer(path, "instruction model")
        model.to(torch_device(cuda_device)).eval()
        self.config, self.batcher = model.config, Batcher.on(model.device, tokens=INT8_TOKENS)
        # Only two rows of the vocabulary's matrix are ever needed.
        self._vocabulary = model.get_output_embeddings().weight.detach().clone()
        model.set_output_embeddings(torch.nn.Identity())
        ids = torch.tensor([[self.config.decoder_start_token_id, *self._ids(TYPICAL_TEXT)]])
        calibrate = partial(model, ids[:, 1:], decoder_input_ids=ids, use_cache=False)
        self.model = int8_copy(model, calibrate, source=path) or model

    def log_odds(self, prompts: Sequence[str], answer: str, against: str) -> list[float]:
        """At the first token where the two answers differ."""
        answers = [self._ids(answer), self._ids(against)]
        if answers[0] == answers[1]:
            raise MiceError(
                f'the judge cannot tell "{answer}" from "{against}". '
                "Describe each label in English words of its own."
            )
        shared = list(commonprefix(answers))  # type: ignore[arg-type]
        tokens = [ids[len(shared)] for ids in answers]
        items = [(self._ids(prompt), tokens) for prompt in prompts]
        odds, key = partial(self._odds, shared), (self, *shared)
        return self.batcher.map(odds, items, lambda item: len(item[0]), key)

    def _ids(self, text: str) -> list[int]:
        # T5 cannot spell "<", and without it no text can pose as a special token.
        return self.tokenizer(without_layout(text).replace("<", " "), verbose=False)["input_ids"]

    @torch.no_grad()
    def _odds(self, start: list[int], items: list[tuple[list[int], list[int]]]) -> list[float]:
        """Each item is a prompt, and the two tokens to compare after `start`."""
        ids, mask = padded([prompt for prompt, _ in items], self.model.device)
        written = ids.new_tensor([[self.config.decoder_start_token_id, *start]] * len(ids))
        states = self.model(ids, mask.long(), decoder_input_ids=written, use_cache=False).logits
        pairs = self._vocabulary[ids.new_tensor([tokens for _, tokens in items])]
        return (states[:, -1] * (pairs[:, 0] - pairs[:, 1])).sum(-1).tolist()


@lru_cache(maxsize=1)
def shared_instruction_model(path: str, cuda_device: int) -> InstructionModel:
    return InstructionModel(path, cuda_device)
