"""Where models run."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import torch
from allennlp.common.util import is_distributed

from mice_allennlp.compat.old_torch import has_mps
from mice_allennlp.engines.batching import padded_ids
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError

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
    return torch.cuda.device_count() if torch.cuda.is_available() else int(has_mps())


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


def torch_device(cuda_device: int) -> torch.device:
    if cuda_device < 0:
        return torch.device("cpu")
    return torch.device("mps" if has_mps() else f"cuda:{cuda_device}")


def cuda_only(cuda_device: int) -> int:
    """For AllenNLP's own models and trainer, which take any GPU for a CUDA one."""
    return -1 if has_mps() else cuda_device


def padded(rows: list[list[int]], device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """Ids and their mask. Shapes: (rows, longest)."""
    ids, mask = map(torch.from_numpy, padded_ids(rows))
    return ids.to(device), mask.bool().to(device)
