"""Where models run."""

import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import RLock
from typing import Any, TypeVar

import torch
from allennlp.common.util import is_distributed

from mice_allennlp.compat.old_torch import has_mps, is_out_of_memory
from mice_allennlp.engines.batching import padded_ids
from mice_allennlp.engines.spinning import limit_spinning
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError

logger = logging.getLogger(__name__)

Model = TypeVar("Model")

# One thread at a time runs a local model, which uses every core anyway. Tokenizers, hooks and
# OpenVINO's requests all keep state during a call, and two threads can crash Apple's GPU.
MODEL_LOCK = RLock()


@contextmanager
def exclusive() -> Iterator[None]:
    with MODEL_LOCK:
        yield


def turn_on(cuda_device: int) -> AbstractContextManager:
    """For loading and for long decoding, which hold up other models only on Apple's GPU."""
    return MODEL_LOCK if cuda_device >= 0 and has_mps() else nullcontext()


def where_it_fits(load: Callable[[int], Model], name: object, cuda_device: int) -> Model:
    """`load(cuda_device)`; or `load(-1)`, if the GPU has no room for the model `name`."""
    limit_spinning(torch._C.__file__)
    with turn_on(cuda_device):
        try:
            return load(cuda_device)
        except (RuntimeError, MiceError) as error:
            if cuda_device < 0 or not is_out_of_memory(error):
                raise
        logger.warning("%s does not fit on GPU %d, so it runs on the CPU.", name, cuda_device)
        model = load(-1)
        free_gpu_memory()
        return model


def placed(model: Any, name: str, cuda_device: int) -> Any:
    """A torch module, on that device if it fits there."""
    return where_it_fits(lambda device: model.to(torch_device(device)), name, cuda_device)


def free_gpu_memory() -> None:
    """Of the models that are gone. Torch would keep it from every other process."""
    gc.collect()
    (torch.mps if has_mps() else torch.cuda).empty_cache()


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
