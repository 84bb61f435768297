"""Where models run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import RLock

import torch
from allennlp.common.util import is_distributed

from mice_allennlp.common.advice import option
from mice_allennlp.common.errors import MiceError
from mice_allennlp.nn.batching import padded_ids

logger = logging.getLogger(__name__)

_LOCK = RLock()


@contextmanager
def exclusive() -> Iterator[None]:
    """
    One thread at a time runs a judge's, an editor's or a metric's local model, which uses every
    core anyway. Tokenizers, hooks and OpenVINO's requests all keep state during a call.
    """
    with _LOCK:
        yield


def gpu_count() -> int:
    """CUDA's GPUs; or else Apple's, which counts as number 0."""
    # A driver that does not fit torch still counts its devices, but cannot use them.
    return torch.cuda.device_count() if torch.cuda.is_available() else int(_has_mps())


def _has_mps() -> bool:
    """Before version 2, torch lacks operators there that transformers need."""
    return torch.backends.mps.is_available() and torch.__version__ >= "2"


def choose_cuda_device(cuda_device: int | None) -> int:
    """
    The device asked for. By default the first GPU, or in distributed training this process's own;
    with none, -1, the CPU.
    """
    count = gpu_count()
    if cuda_device is None and is_distributed() and torch.cuda.is_available():
        return torch.cuda.current_device()
    if cuda_device is None:
        return 0 if count else -1
    if cuda_device >= count:
        raise MiceError(
            f"there is no GPU {cuda_device}: torch can use {count} on this machine. "
            f"Pass {option('cuda_device', -1)} to use the CPU."
        )
    return cuda_device


def has_bfloat16(gpu: torch.device) -> bool:
    """In hardware. `is_bf16_supported` also says yes to an emulation, which is slow."""
    return torch.cuda.get_device_capability(gpu)[0] >= 8


def torch_device(cuda_device: int) -> torch.device:
    if cuda_device < 0:
        return torch.device("cpu")
    return torch.device("mps" if _has_mps() else f"cuda:{cuda_device}")


def cuda_only(cuda_device: int) -> int:
    """For AllenNLP's own models and trainer, which take any GPU for a CUDA one."""
    return -1 if _has_mps() else cuda_device


def cpu_has(instructions: str) -> bool | None:
    """`vnni` or `avx512_bf16`. An old torch cannot tell."""
    probe = getattr(torch.cpu, f"_is_{instructions}_supported", None)
    return probe() if probe else None


@cache
def warn_float32(fast_path: str) -> None:
    """Says once that this torch lacks something."""
    logger.warning("torch %s cannot %s, so that runs in float32.", torch.__version__, fast_path)


def padded(rows: list[list[int]], device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """Ids and their mask. Shapes: (rows, longest)."""
    ids, mask = map(torch.from_numpy, padded_ids(rows))
    return ids.to(device), mask.bool().to(device)
