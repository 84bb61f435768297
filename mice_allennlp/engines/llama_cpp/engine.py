import json
import secrets
from pathlib import Path
from queue import LifoQueue
from threading import Lock
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import torch

from mice_allennlp.compat.hugging_face import cache_folder
from mice_allennlp.engines.engine import Chat, Engine
from mice_allennlp.engines.spinning import limit_spinning
from mice_allennlp.engines.thinking import answer_start, closed
from mice_allennlp.files.atomic import replacing
from mice_allennlp.files.digests import digest
from mice_allennlp.messages.errors import MiceError, reported_as
from mice_allennlp.messages.steps import announce

_CONTEXT_TOKENS = 3072
# Prompt lookup: after this many tokens that stand in the prompt too, this many more are drafted.
_MATCHED, _DRAFTED = 1, 3
# A GGUF file may bring its own values. A penalty for repeating works against copying.
_LIKELIEST = {"temperature": 0, "repeat_penalty": 1, "xtc_probability": 0, "mirostat": 0}


class LlamaCppEngine(Engine):
    """
    A GGUF file, run by llama.cpp's server inside this process. The server always opens a port on
    127.0.0.1, so it gets a key that nothing else knows. Up to `slots` replies decode together.
    """

    def __init__(self, file: Path, slots: int = 1, on_gpu: bool = False) -> None:
        # Its wheel needs AVX2, and a run that does not use it must not.
        import xllamacpp as llama

        limit_spinning(llama.xllamacpp.__file__)
        self._key, self._reading = secrets.token_hex(), Lock()
        self._model = [str(file), file.stat().st_size, file.stat().st_mtime, llama.__version__]
        self._prefixes = [""] * slots  # The stored prompt that each slot holds.
        self._free: LifoQueue[int] = LifoQueue()
        for slot in reversed(range(slots)):
            self._free.put(slot)
        given = llama.CommonParams()
        given.model.path, given.n_ctx = str(file), _CONTEXT_TOKENS * slots
        given.n_batch, given.n_ubatch, given.n_parallel = 128, 128, slots
        # With a cache for each slot, only replies that draft as many tokens would share a pass.
        given.kv_unified, given.kv_unified_per_slot = True, _CONTEXT_TOKENS
        given.cpuparams.n_threads = given.cpuparams_batch.n_threads = torch.get_num_threads()
        if not on_gpu:  # On a Mac, its default is Metal.
            given.n_gpu_layers, given.no_op_offload, given.no_kv_offload = 0, True, True
        # The weights are rearranged for the CPU as they load, so a mapped file would count twice.
        given.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE
        given.warmup, given.fit_params, given.cache_ram_mib, given.verbosity = False, False, 0, 0
        # On a CPU, flash attention makes a rewrite take a quarter longer.
        given.flash_attn_type = llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        given.api_keys, given.ui, given.slot_save_path = [self._key], False, f"{cache_folder()}/"
        cache_folder().mkdir(parents=True, exist_ok=True)
        lookup = given.speculative
        lookup.types = [llama.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        lookup.ngram_simple.size_n, lookup.ngram_simple.size_m = _MATCHED, _DRAFTED
        with reported_as(f"{file}: llama.cpp cannot load it", "Give a whole GGUF file."):
            self.server = llama.Server(given)
        # A server that is dropped before it has answered anything never shuts down.
        self._called("completion", prompt=[0], n_predict=1)
        self._template = self._called("props")["chat_template"]

    def _written(self, chat: Chat, start: str, max_tokens: int, until: str) -> tuple[str, bool]:
        found = self._answer(chat, start, n_predict=max_tokens, stop=[until] if until else [])
        text = found.get("content", "") + found.get("stopping_word", "")
        return text[0 if start else answer_start(text) :], found.get("stop_type") == "eos"

    def first_token(self, chat: Chat) -> tuple[str, float]:
        tokens = self._answer(chat, "", n_predict=1, n_probs=1).get("completion_probabilities")
        return (tokens[0]["token"], tokens[0]["logprob"]) if tokens else ("", 0.0)

    def _answer(self, chat: Chat, start: str, **options: Any) -> dict[str, Any]:
        slot = self._free.get()
        try:
            with self._reading:
                self._read_prefix(slot, chat._replace(data=""))
            return self._completed(slot, self._prompt(chat) + start, **options)
        finally:
            self._free.put(slot)

    def _prompt(self, chat: Chat) -> str:
        messages, variables = chat.messages(self._template), {"enable_thinking": False}
        found = self._called("apply-template", messages=messages, chat_template_kwargs=variables)
        return closed(found["prompt"]) or found["prompt"]

    def _completed(self, slot: int, prompt: str, **options: Any) -> dict[str, Any]:
        """It is empty if the prompt does not fit."""
        try:
            return self._called("completion", prompt=prompt, id_slot=slot, **_LIKELIEST, **options)
        except HTTPError as error:
            if "exceed_context_size_error" in (said := error.read().decode()):
                return {}
            raise MiceError(f"the editor failed ({said}). Try another model.") from error

    def _read_prefix(self, slot: int, prefix: Chat) -> None:
        """Our instruction and examples take two cores half a minute, so their cache is stored."""
        name = f"prompt-{digest([self._model, prefix])}.bin"
        if name == self._prefixes[slot]:
            return
        if (file := cache_folder() / name).exists():
            self._transfer(slot, "restore", name)
        else:
            announce("The editor reads its instructions, once")
            if not self._completed(slot, self._prompt(prefix), n_predict=1):
                return  # The slot still holds the last user's text.
            with replacing(file) as partial:
                self._transfer(slot, "save", partial.name)
        self._prefixes[slot] = name

    def _transfer(self, slot: int, action: str, file: str) -> None:
        fix = "Delete that file, and check that the disk has room."
        with reported_as(f"{cache_folder() / file}: llama.cpp cannot {action} it", fix):
            self._called(f"slots/{slot}?action={action}", filename=file)

    def _called(self, route: str, **fields: Any) -> dict[str, Any]:
        body = json.dumps(fields).encode() if fields else None
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        request = Request(f"{self.server.listening_address}/{route}", body, headers)
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)
