"""How many threads the models may use."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch

_set_aside: ContextVar[int | None] = ContextVar("threads", default=None)


def threads() -> int:
    """Those that a model will have when it runs."""
    return _set_aside.get() or torch.get_num_threads()


@contextmanager
def single_threaded() -> Iterator[None]:
    """
    For loading models that another thread will run. With a team of threads for the caller too,
    OpenMP would have more than there are cores, and put the other's to sleep between operations.
    """
    count = torch.get_num_threads()
    token = _set_aside.set(count)
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(count)
        _set_aside.reset(token)
