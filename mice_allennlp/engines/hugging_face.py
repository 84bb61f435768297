from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any

import torch
import transformers

from mice_allennlp.engines.batching import Batcher
from mice_allennlp.engines.devices import padded, torch_device
from mice_allennlp.engines.engine import Chat, Continuation, Engine, end_tokens
from mice_allennlp.engines.pretrained import load_config, load_model, load_tokenizer
from mice_allennlp.messages.errors import MiceError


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
        self._waiting: SimpleQueue[tuple[Continuation, Future]] = SimpleQueue()
        self._thread = ThreadPoolExecutor(1)

    def _written(self, chat: Chat, start: str, max_tokens: int, until: str) -> tuple[str, bool]:
        ends = self.model.generation_config.eos_token_id
        decode = partial(
            self.tokenizer.decode, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        asked = Continuation(self._prompt(chat, start), max_tokens, until, ends, decode)
        tokens: Future[list[int]] = Future()
        self._waiting.put((asked, tokens))
        self._thread.submit(self._answer_all)
        return asked.read(tokens.result())

    def first_token(self, chat: Chat) -> tuple[str, float]:
        with torch.no_grad():
            ids = torch.tensor([self._prompt(chat)], device=self.model.device)
            log_prob, token = self.model(ids).logits[0, -1].float().log_softmax(-1).max(-1)
        return self.tokenizer.decode([int(token)]), float(log_prob)

    def _prompt(self, chat: Chat, start: str = "") -> list[int]:
        render = partial(self.tokenizer.apply_chat_template, tokenize=False)
        prompt = chat.prompt(self.tokenizer.get_chat_template(), render)
        return self.tokenizer.encode(prompt + start, add_special_tokens=False)

    def _answer_all(self) -> None:
        waiting = [self._waiting.get() for _ in range(self._waiting.qsize())]
        try:
            asked = [each for each, _ in waiting]
            replies = self.batcher.map(self._generated, asked, lambda each: len(each.prompt))
        except Exception as error:
            for _, future in waiting:
                future.set_exception(error)
        else:
            for (_, future), reply in zip(waiting, replies, strict=True):
                future.set_result(reply)

    def _generated(self, batch: list[Continuation]) -> list[list[int]]:
        # Padded backwards and turned round, which puts the padding on the left.
        ids, mask = padded([each.prompt[::-1] for each in batch], self.model.device)

        def are_done(so_far: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            rows = zip(batch, so_far[:, ids.size(1) :].tolist(), strict=True)
            done = [len(row) >= each.max_tokens or each.read(row)[1] for each, row in rows]
            return torch.tensor(done, device=ids.device)

        return self.model.generate(
            input_ids=ids.flip(1),
            attention_mask=mask.flip(1).long(),
            max_new_tokens=max(each.max_tokens for each in batch),
            stopping_criteria=[are_done],
            do_sample=False,
            use_cache=True,
        )[:, ids.size(1) :].tolist()
