from functools import partial
from typing import Any

import torch
import transformers

from mice_allennlp.engines.batching import Batcher
from mice_allennlp.engines.devices import padded, torch_device, turn_on
from mice_allennlp.engines.engine import Chat, end_tokens
from mice_allennlp.engines.pretrained import load_config, load_model, load_tokenizer
from mice_allennlp.engines.token_engine import Request, TokenEngine
from mice_allennlp.messages.errors import MiceError


class TransformersEngine(TokenEngine):
    """
    Any causal language model with a chat template, run by `generate`. The requests that threads
    make while it is busy are answered together, as the next batch.
    """

    def __init__(self, name: str, cuda_device: int) -> None:
        load_config(name, "editor")
        self.tokenizer = load_tokenizer(name, "editor")
        if not getattr(self.tokenizer, "chat_template", None):
            raise MiceError(
                f"{name}: it has no chat template that this version of transformers can read. "
                "Give an instruction model, or a GGUF file of one."
            )
        self.model = load_model(transformers.AutoModelForCausalLM, name, "editor")
        self.model.to(torch_device(cuda_device)).eval()
        ends = end_tokens(self.model.generation_config.eos_token_id, self.tokenizer.eos_token_id)
        # Nothing else that was saved applies. A penalty for repeating works against copying.
        self.model.generation_config = transformers.GenerationConfig(
            eos_token_id=ends, pad_token_id=ends[0]
        )
        self.batcher, self._turn = Batcher.on(self.model.device), turn_on(cuda_device)
        super().__init__(ends)

    def first_token(self, chat: Chat) -> tuple[str, float]:
        with self._turn, torch.no_grad():
            ids = torch.tensor([self.encode(chat)], device=self.model.device)
            log_prob, token = self.model(ids).logits[0, -1].float().log_softmax(-1).max(-1)
            return self.tokenizer.decode([int(token)]), float(log_prob)

    def encode(self, chat: Chat, start: str = "") -> list[int]:
        render = partial(self.tokenizer.apply_chat_template, tokenize=False)
        prompt = chat.prompt(self.tokenizer.get_chat_template(), render)
        return self.tokenizer.encode(prompt + start, add_special_tokens=False)

    def decode(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )

    def _answer_waiting(self) -> None:
        with self._turn:
            requests = self._take(self.batcher.size)
            for request in self.batcher.map(self._generated, requests, lambda x: len(x.prompt)):
                request.answered.set_result(None)

    def _generated(self, batch: list[Request]) -> list[Request]:
        # Padded backwards and turned round, which puts the padding on the left.
        ids, mask = padded([each.prompt[::-1] for each in batch], self.model.device)

        def are_done(so_far: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            for request, tokens in zip(batch, so_far[:, ids.size(1) :].tolist(), strict=True):
                request.tokens = tokens
            return torch.tensor([self._is_done(each) for each in batch], device=ids.device)

        self.model.generate(
            input_ids=ids.flip(1),
            attention_mask=mask.flip(1).long(),
            max_new_tokens=max(each.max_tokens for each in batch),
            stopping_criteria=[are_done],
            do_sample=False,
            use_cache=True,
        )
        return batch
