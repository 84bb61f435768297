from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mice_allennlp.engines.compression import GROUP
from mice_allennlp.engines.engine import Chat, Continuation, Engine
from mice_allennlp.engines.open_vino.chat_format import ChatFormat
from mice_allennlp.engines.runtime import genai, openvino
from mice_allennlp.messages.errors import reported_as

# Keys and values are kept for this many blocks of 32 tokens, so the instructions are read once.
_BLOCKS, _BLOCK = 64, 32
# Prompt lookup: after up to this many tokens that stand in the prompt too, this many are drafted.
_MATCHED, _DRAFTED = 3, 5


class OpenVinoEngine(Engine):
    """Runs the folder that `as_openvino` gives, on the CPU."""

    def __init__(self, folder: Path) -> None:
        scheduler = genai.SchedulerConfig()
        scheduler.num_kv_blocks, scheduler.enable_prefix_caching = _BLOCKS, True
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

    def _written(self, chat: Chat, start: str, max_tokens: int, until: str) -> tuple[str, bool]:
        prompt, form = self._format.encode(chat, start), self._format
        asked = Continuation(prompt, max_tokens, until, form.ends, form.decode)
        return asked.read(self.continued(prompt, max_tokens, lambda so_far: asked.read(so_far)[1]))

    def first_token(self, chat: Chat) -> tuple[str, float]:
        if not (found := self._generated(self._format.encode(chat), 1, logprobs=1)):
            return "", 0.0
        return self._format.decode(found.m_generation_ids[0]), found.m_scores[0]

    def continued(
        self, prompt: list[int], max_tokens: int, is_done: Callable[[list[int]], bool] = bool
    ) -> list[int]:
        """The likeliest tokens after `prompt`; none, if they might not fit."""
        tokens: list[int] = []
        if not (config := self._config(prompt, max_tokens)):
            return tokens
        handle = self._pipeline.add_request(
            0, openvino.Tensor(np.array([prompt], np.int64)), config
        )
        while self._pipeline.has_non_finished_requests():
            self._pipeline.step()
            while not is_done(tokens) and handle.can_read():  # A stopped one gives its drafts.
                tokens += [token for each in handle.read().values() for token in each.generated_ids]
            if is_done(tokens):
                handle.stop()
        return tokens

    def _generated(self, prompt: list[int], max_tokens: int, **more: int) -> Any:
        config = self._config(prompt, max_tokens, **more)
        tokens = openvino.Tensor(np.array([prompt], np.int64))
        return config and self._pipeline.generate([tokens], [config])[0]

    def _config(self, prompt: list[int], max_tokens: int, **more: int) -> Any:
        if len(prompt) + max_tokens + _DRAFTED >= (_BLOCKS - 1) * _BLOCK:
            return None
        config = genai.GenerationConfig(
            max_new_tokens=max_tokens,
            max_ngram_size=_MATCHED,
            num_assistant_tokens=_DRAFTED,
            **more,
        )
        config.stop_token_ids = set(self._format.ends)
        config.set_eos_token_id(self._format.ends[0])
        return config
