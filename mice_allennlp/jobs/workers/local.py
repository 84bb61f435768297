"""Workers on this machine, as child processes. They open no port."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from typing import Any

import torch
from tqdm import tqdm

from mice_allennlp.components import Config
from mice_allennlp.engines.devices import choose_cuda_device, gpu_count
from mice_allennlp.jobs.workers.resources import share
from mice_allennlp.jobs.workers.worker import Worker
from mice_allennlp.tasks.case import Case

_worker = Worker()  # In a child process, its one worker.


class Processes:
    """An executor for each, since one death breaks a whole executor."""

    deaths: tuple[type[BaseException], ...] = (BrokenExecutor,)

    def __init__(self, config: Config, count: int | None, packages: Sequence[str]) -> None:
        here = {"CPU": torch.get_num_threads(), "GPU": gpu_count()}
        # Unless a device is named, each worker takes a GPU of its own.
        self.share = share([here], count, config["cuda_device"] is None and here["GPU"] > 0)
        self.size, self.config, self.packages = self.share.workers, config, packages
        self.executors: dict[int, ProcessPoolExecutor] = {}
        # Closing the second end ends every child, and so does this process's death.
        self._watched, self._lifeline = multiprocessing.Pipe(duplex=False)

    def start(self, number: int) -> Future:
        context = multiprocessing.get_context("spawn")
        executor = ProcessPoolExecutor(1, context, _set_up, (self._watched,))
        self.executors[number] = executor
        device = number if self.share.gpus else choose_cuda_device(self.config["cuda_device"])
        config = {**self.config, "cuda_device": device}
        return executor.submit(_call, "load", config, self.packages, max(1, self.share.cpus))

    def explain(self, number: int, cases: list[Case]) -> Future:
        try:
            return self.executors[number].submit(_call, "explain", cases)
        except BrokenExecutor as error:  # It died while it had no row.
            failed: Future = Future()
            failed.set_exception(error)
            return failed

    def close(self) -> None:
        self._lifeline.close()
        for executor in self.executors.values():
            executor.shutdown(cancel_futures=True)


def _set_up(watched: Any) -> None:
    def end_with_the_parent() -> None:
        with suppress(EOFError):
            watched.recv()
        os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer.
    logging.disable()
    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, which a sudden end would leak.
    for stream in (1, 2):  # The libraries' bars would break into the parent's output.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_worker, method)(*arguments)
