from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mice_allennlp.engines.compression import GROUP
from mice_allennlp.engines.engine import Chat
from mice_allennlp.engines.open_vino.chat_format import ChatFormat
from mice_allennlp.engines.runtime import genai, openvino
from mice_allennlp.engines.token_engine import Request, TokenEngine
from mice_allennlp.messages.errors import reported_as

# Keys and values are kept for this many blocks of 32 tokens, so the instructions are read once.
_BLOCKS, _BLOCK = 64, 32
# Prompt lookup: after up to this many tokens that stand in the prompt too, this many are drafted.
_MATCHED, _DRAFTED = 3, 3


class OpenVinoEngine(TokenEngine):
    """Runs the folder that `as_openvino` gives, on the CPU. `slots` replies decode together."""

    def __init__(self, folder: Path, slots: int = 1) -> None:
        scheduler = genai.SchedulerConfig()
        scheduler.num_kv_blocks, scheduler.enable_prefix_caching = _BLOCKS * slots, True
        properties = {
            "prompt_lookup": True,
            # Where the CPU has bfloat16, that is the default. It cannot count positions past 256.
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": torch.get_num_threads(),
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": GROUP,
            "KV_CACHE_PRECISION": openvino.Type.f16,
            "ENABLE_CPU_PINNING": False,
        }
        with reported_as(f"{folder}: OpenVINO cannot load it", "Delete that folder."):
            self._format = ChatFormat(folder)
            self._pipeline = genai.ContinuousBatchingPipeline(folder, scheduler, "CPU", properties)
        self._slots, self._numbers = slots, count()
        super().__init__(self._format.ends)
        self.answer(Request(self.ends[:1], 1))  # OpenVINO ends its loading in the first call.

    def first_token(self, chat: Chat) -> tuple[str, float]:
        request = self.answer(Request(self.encode(chat), 1))
        return self.decode(request.tokens), request.log_prob

    def encode(self, chat: Chat, start: str = "") -> list[int]:
        prompt = self._format.prompt(chat) + start
        return self._format.tokenizer.encode(prompt, add_special_tokens=False).ids

    def decode(self, tokens: list[int]) -> str:
        return self._format.tokenizer.decode(tokens)

    def answer(self, request: Request) -> Request:
        """It gets no tokens, if they might not fit."""
        fits = len(request.prompt) + request.max_tokens + _DRAFTED < (_BLOCKS - 1) * _BLOCK
        return super().answer(request) if fits else request

    def _answer_waiting(self) -> None:
        running: dict[Request, Any] = {}
        while True:
            # A request joins once the others' prompts are read, and so finds their instructions.
            if len(running) < self._slots and all(each.tokens for each in running):
                running |= {each: self._started(each) for each in self._take(1)}
            if not self._pipeline.has_non_finished_requests():
                return
            self._pipeline.step()
            for request, handle in list(running.items()):
                for output in handle.read().values() if handle.can_read() else ():
                    request.tokens += output.generated_ids
                    request.log_prob = sum(output.generated_log_probs)
                if self._is_done(request) or handle.get_status() != genai.GenerationStatus.RUNNING:
                    running.pop(request).stop()
                    request.answered.set_result(None)

    def _started(self, request: Request) -> Any:
        config = genai.GenerationConfig(
            max_new_tokens=request.max_tokens,
            max_ngram_size=_MATCHED,
            num_assistant_tokens=_DRAFTED,
            logprobs=int(request.max_tokens == 1),
        )
        config.stop_token_ids = set(self.ends)
        config.set_eos_token_id(self.ends[0])
        prompt = openvino.Tensor(np.array([request.prompt], np.int64))
        return self._pipeline.add_request(next(self._numbers), prompt, config)
