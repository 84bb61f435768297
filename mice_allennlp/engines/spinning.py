"""Keeping torch and llama.cpp from stalling when another process holds one of their cores."""

import ctypes
import os
import sys
from functools import cache
from threading import Event, Thread

import torch


def limit_spinning(library: str) -> None:
    """
    `library` is the file of a compiled module. In GNU OpenMP, a thread that waits for another
    spins for milliseconds, even on the core that the other needs, and a token has hundreds of such
    waits. The variables that change this are read when torch is imported, which may be before we
    are. But the manual also promises 100 spins at most to a process with more OpenMP threads than
    cores, so we leave that many asleep.
    """
    is_chosen = os.environ.keys() & {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"}
    if sys.platform == "linux" and torch.get_num_threads() > 1 and not is_chosen:
        _keep_idle_team(library)


@cache
def _keep_idle_team(library: str) -> None:
    def keep() -> None:
        openmp.GOMP_parallel(openmp.omp_get_thread_num, None, (os.cpu_count() or 1) + 1, 0)
        Event().wait()  # The team lasts as long as the thread that began it.

    if hasattr(openmp := ctypes.CDLL(library), "GOMP_parallel"):
        Thread(target=keep, daemon=True).start()
