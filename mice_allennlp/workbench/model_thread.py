"""The one thread that uses the models."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from logging.handlers import BufferingHandler
from typing import Any

from mice_allennlp.concurrency.watch import Step, Stopped, Watch
from mice_allennlp.messages import steps
from mice_allennlp.messages.errors import MiceError

MOST_WAITING = 8
_LOADER = "loader"
_STOPPED = "the server was stopped. Start mice-serve again."


class Unavailable(MiceError):
    pass


class Job(Watch):
    """A request's `work`, which gets the job as its watch. A client follows it by its `name`."""

    def __init__(self, work: Callable, name: str | None, is_quick: bool, thread: "ModelThread"):
        super().__init__()
        self.work, self.name, self.is_quick, self._thread = work, name, is_quick, thread
        self.future: Future = Future()
        self.best: Step | None = None
        self.batches, self.has_started, self.is_loading = 0, False, False

    def check(self) -> None:
        if not self.is_quick:
            self.batches += 1
            self._thread.run_quick()
        super().check()

    def report(self, step: Step) -> None:
        if step.flips or not (self.best and self.best.flips):
            self.best = step

    def untimed(self, load: Callable[[], Any]) -> Any:
        return super().untimed(partial(self._loaded_aside, load))

    def _loaded_aside(self, load: Callable[[], Any]) -> Any:
        """A download takes minutes. Other jobs go on meanwhile, and this one can be cancelled."""
        loader = ThreadPoolExecutor(1, _LOADER)
        loaded = loader.submit(load)
        loader.shutdown(wait=False)
        while not wait([loaded], 0.05).done:
            self.is_loading = True
            self._thread.run_quick()
            if self.is_cancelled:
                raise Stopped("it was cancelled.")
        self.is_loading = False
        return loaded.result()


class ModelThread:
    """Searches run one after another. Quick jobs run between two batches of a search."""

    def __init__(self) -> None:
        self.search: Job | None = None
        self._jobs: list[Job] = []  # that a client still waits for
        self._executor, self._is_stopped = ThreadPoolExecutor(1), False
        self._announced = BufferingHandler(capacity=1000)
        steps.logger.addHandler(self._announced)

    def waiting(self, is_quick: bool) -> list[Job]:
        return [job for job in [*self._jobs] if job.is_quick == is_quick and not job.has_started]

    def loading(self) -> str:
        """Such as "Loading the editor, NAME"."""
        return next((each.getMessage() for each in self._announced.buffer[-1:]), "Loading a model")

    @contextmanager
    def running(self, job: Job) -> Iterator[None]:
        """Queues the job, and cancels it when the block is left."""
        if self._is_stopped:
            raise Unavailable(_STOPPED)
        if len(self.waiting(job.is_quick)) >= MOST_WAITING:
            raise Unavailable(f"{MOST_WAITING} requests are waiting. Try again in a moment.")
        self._jobs.append(job)
        try:
            self._executor.submit(self._run_next)
            yield
        finally:
            job.cancel()
            self._jobs.remove(job)

    def stop(self) -> None:
        """Waits for the batch in hand: a process that ends in the middle of one aborts."""
        self._is_stopped = True
        for job in [*self._jobs]:
            job.cancel()
        self._executor.shutdown()
        steps.logger.removeHandler(self._announced)

    def run_quick(self) -> None:
        while jobs := self.waiting(is_quick=True):
            self._run(jobs[0])

    def _run_next(self) -> None:
        self.run_quick()
        if searches := self.waiting(is_quick=False):
            self.search = searches[0]
            self._run(self.search)
            self.search = None

    def _run(self, job: Job) -> None:
        job.has_started, job.started = True, time.perf_counter()
        try:
            if self._is_stopped:
                raise Unavailable(_STOPPED)
            job.future.set_result(job.work(job))
        except Exception as error:
            job.future.set_exception(Unavailable(_STOPPED) if self._is_stopped else error)


def is_any_loading() -> bool:
    return any(thread.name.startswith(_LOADER) for thread in threading.enumerate())
