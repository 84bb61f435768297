import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from mice_allennlp.common.errors import MiceError, reported_as
from mice_allennlp.common.extras import extra
from mice_allennlp.engines.engine import Chat, Engine

_CONTEXT_TOKENS = 3072
# Prompt lookup: after this many tokens that stand in the prompt too, this many more are drafted.
_MATCHED, _DRAFTED = 1, 3


class LlamaCppEngine(Engine):
    """
    A GGUF file, run by llama.cpp's server inside this process. The server always opens a port on
    127.0.0.1, so it gets a key that nothing else knows.
    """

    def __init__(self, file: Path) -> None:
        llama = extra("xllamacpp", "gguf")
        # Without this mark, SmolLM3's template puts today's date in each prompt.
        self._mark = " /system_override" if "smollm3" in file.name.casefold() else ""
        # On the main thread, llama.cpp would turn Ctrl-C into an error of its own.
        self._thread = ThreadPoolExecutor(1)
        given = llama.CommonParams()
        given.model.path, given.n_ctx = str(file), _CONTEXT_TOKENS
        given.n_batch = given.n_ubatch = 128
        given.cpuparams.n_threads = given.cpuparams_batch.n_threads = torch.get_num_threads()
        # The weights are rearranged for the CPU as they load, so a mapped file would count twice.
        given.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE
        given.warmup, given.fit_params, given.cache_ram_mib, given.verbosity = False, False, 0, 0
        given.api_keys, given.ui = [secrets.token_hex()], False
        lookup = given.speculative
        lookup.types = [llama.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        lookup.ngram_simple.size_n, lookup.ngram_simple.size_m = _MATCHED, _DRAFTED
        with reported_as(f"{file}: llama.cpp cannot load it", "Give a whole GGUF file."):
            self.server = llama.Server(given)

    def reply(self, chat: Chat, max_tokens: int) -> str:
        request = {
            "messages": chat._replace(instruction=chat.instruction + self._mark).messages(),
            "max_tokens": max_tokens,
            "temperature": 0,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        found = self._thread.submit(self.server.handle_chat_completions, request).result()
        if "choices" not in found:
            raise MiceError(f"the editor failed ({found.get('error', found)}). Try another model.")
        choice = found["choices"][0]
        return (choice["message"]["content"] or "") if choice["finish_reason"] == "stop" else ""
