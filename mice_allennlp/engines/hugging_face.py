from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np
import torch
import transformers

from mice_allennlp.engines.batching import Batcher
from mice_allennlp.engines.devices import padded, torch_device
from mice_allennlp.engines.engine import Chat, Engine, end_tokens
from mice_allennlp.engines.pretrained import load_config, load_model, load_tokenizer
from mice_allennlp.messages.errors import MiceError


class _Request(NamedTuple):
    prompt: list[int]
    max_tokens: int
    reply: Future


class TransformersEngine(Engine):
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
        # Nothing else that was saved applies. A penalty for repeating works against copying.
        ends = end_tokens(self.model.generation_config.eos_token_id, self.tokenizer.eos_token_id)
        self.model.generation_config = transformers.GenerationConfig(
            eos_token_id=ends, pad_token_id=ends[0]
        )
        self.batcher = Batcher.on(self.model.device)
        self._waiting: SimpleQueue[_Request] = SimpleQueue()
        self._thread = ThreadPoolExecutor(1)

    def reply(self, chat: Chat, max_tokens: int) -> str:
        self._waiting.put(request := _Request(self._prompt(chat), max_tokens, Future()))
        self._thread.submit(self._answer_all)
        return request.reply.result()

    def first_token(self, chat: Chat) -> tuple[str, float]:
        with torch.no_grad():
            ids = torch.tensor([self._prompt(chat)], device=self.model.device)
            log_prob, token = self.model(ids).logits[0, -1].float().log_softmax(-1).max(-1)
        return self.tokenizer.decode([int(token)]), float(log_prob)

    def _prompt(self, chat: Chat) -> list[int]:
        render = partial(self.tokenizer.apply_chat_template, tokenize=False)
        prompt = chat.prompt(self.tokenizer.get_chat_template(), render)
        return self.tokenizer.encode(prompt, add_special_tokens=False)

    def _answer_all(self) -> None:
        requests = [self._waiting.get() for _ in range(self._waiting.qsize())]
        try:
            replies = self.batcher.map(self._generated, requests, lambda each: len(each.prompt))
        except Exception as error:
            for request in requests:
                request.reply.set_exception(error)
        else:
            for request, reply in zip(requests, replies, strict=True):
                request.reply.set_result(reply)

    def _generated(self, batch: list[_Request]) -> list[str]:
        # Padded backwards and turned round, which puts the padding on the left.
        ids, mask = padded([each.prompt[::-1] for each in batch], self.model.device)
        written = self.model.generate(
            input_ids=ids.flip(1),
            attention_mask=mask.flip(1).long(),
            max_new_tokens=max(each.max_tokens for each in batch),
            do_sample=False,
            use_cache=True,
        )[:, ids.size(1) :].tolist()
        return [self._text(row[: x.max_tokens]) for row, x in zip(written, batch, strict=True)]

    def _text(self, tokens: list[int]) -> str:
        """What comes before the first end token. With none, the reply was cut off."""
        ends = np.isin(tokens, self.model.generation_config.eos_token_id)
        return self.tokenizer.decode(
            tokens[: ends.argmax()], skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
