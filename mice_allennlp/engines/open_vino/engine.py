from pathlib import Path
from typing import Any

import numpy as np
import torch

from mice_allennlp.engines.compression import GROUP
from mice_allennlp.engines.engine import Chat, Engine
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

    def reply(self, chat: Chat, max_tokens: int) -> str:
        written = self.continued(self._format.encode(chat), max_tokens)
        end = next((i for i, token in enumerate(written) if token in self._format.ends), 0)
        return self._format.decode(written[:end])

    def first_token(self, chat: Chat) -> tuple[str, float]:
        if not (found := self._generated(self._format.encode(chat), 1, logprobs=1)):
            return "", 0.0
        return self._format.decode(found.m_generation_ids[0]), found.m_scores[0]

    def continued(self, prompt: list[int], max_tokens: int) -> list[int]:
        """The likeliest tokens after `prompt`; none, if they might not fit."""
        found = self._generated(prompt, max_tokens)
        return found.m_generation_ids[0] if found else []

    def _generated(self, prompt: list[int], max_tokens: int, **more: int) -> Any:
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
        tokens = openvino.Tensor(np.array([prompt], np.int64))
        return self._pipeline.generate([tokens], [config])[0]
