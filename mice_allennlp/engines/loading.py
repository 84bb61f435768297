"""Which engine runs a model of this machine's."""

from pathlib import Path

import torch
from transformers import PreTrainedTokenizerBase

from mice_allennlp.compat.old_torch import cpu_has_avx512
from mice_allennlp.engines.devices import cuda_only
from mice_allennlp.engines.engine import Engine
from mice_allennlp.engines.hugging_face import TransformersEngine
from mice_allennlp.engines.llama_cpp import LlamaCppEngine, as_gguf, fits
from mice_allennlp.engines.llama_model import LlamaModel
from mice_allennlp.engines.open_vino import OpenVinoEngine, as_openvino
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.messages.steps import announce

_MOST_SLOTS = 4  # For the default editor, each takes 0.23 GB.
# The default editor's 6.2 GB leave 2 more for the keys and values of a batch, and for the judges.
_WITH_ROOM_TO_WORK = 1.33


def is_gguf(name: str) -> bool:
    return name.casefold().endswith(".gguf")


def runs_on_cuda(name: str, cuda_device: int) -> bool:
    """There it goes by transformers, in batches, if that version knows chat models."""
    knows_chats = hasattr(PreTrainedTokenizerBase, "apply_chat_template")
    return cuda_only(cuda_device) >= 0 and knows_chats and not is_gguf(name)


def load_engine(name: str, cuda_device: int, slots: int = 1) -> Engine:
    """On a CPU, up to `slots` replies decode together. On a CUDA GPU, all that fit do."""
    slots = min(slots, _MOST_SLOTS)
    if is_gguf(name):
        if not (file := Path(name).expanduser()).is_file():
            raise MiceError(f"{name}: no such file. Check the path of the editor.")
        return LlamaCppEngine(file, slots, on_gpu=cuda_device >= 0)
    if not (model := LlamaModel(name)).can_convert:
        return TransformersEngine(name, cuda_device)
    if runs_on_cuda(name, cuda_device):
        # Before the download, since the CPU's engines keep none of it.
        if torch.cuda.mem_get_info(cuda_device)[0] < model.size * _WITH_ROOM_TO_WORK:
            raise RuntimeError("it would run out of memory")
        return TransformersEngine(str(model.folder()), cuda_device)
    # OpenVINO is the quicker with AVX-512, and llama.cpp without.
    by_openvino = cpu_has_avx512() or not fits(model)
    converted = as_openvino(model) if by_openvino else as_gguf(model)
    announce(f"Loading the editor, {name}")
    if by_openvino:
        return OpenVinoEngine(converted, slots)
    return LlamaCppEngine(converted, slots, on_gpu=cuda_device >= 0)
