"""The one thread that uses the models."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from mice_allennlp.concurrency.watch import Step, Watch
from mice_allennlp.messages.errors import MiceError

MOST_WAITING = 8
_STOPPED = "the server was stopped. Start mice-serve again."


class Unavailable(MiceError):
    pass


class Job:
    """`work` gets the `watch`. By the `name`, a client can ask for the job's latest `step`."""

    def __init__(self, work: Callable, watch: Watch, name: str | None, is_quick: bool) -> None:
        self.work, self.watch, self.name, self.is_quick = work, watch, name, is_quick
        self.future: Future = Future()
        self.step: Step | None = None
        self.batches, self.has_started = 0, False
        watch.on_step = partial(setattr, self, "step")


class ModelThread:
    """Searches run one after another. Quick jobs run between two batches of a search."""

    def __init__(self) -> None:
        self.search: Job | None = None
        self._jobs: list[Job] = []  # that a client still waits for
        self._executor, self._is_stopped = ThreadPoolExecutor(1), False

    def waiting(self, is_quick: bool) -> list[Job]:
        return [job for job in [*self._jobs] if job.is_quick == is_quick and not job.has_started]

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
            job.watch.cancel()
            self._jobs.remove(job)

    def stop(self) -> None:
        """Waits for the batch in hand: a process that ends in the middle of one aborts."""
        self._is_stopped = True
        for job in [*self._jobs]:
            job.watch.cancel()
        self._executor.shutdown()

    def _run_next(self) -> None:
        for job in (self.waiting(is_quick=True) or self.waiting(is_quick=False))[:1]:
            if not job.is_quick:
                self.search, job.watch.on_check = job, partial(self._between_batches, job)
            self._run(job)
            self.search = None

    def _between_batches(self, search: Job) -> None:
        search.batches += 1
        for job in self.waiting(is_quick=True):
            self._run(job)

    def _run(self, job: Job) -> None:
        job.has_started, job.watch.started = True, time.perf_counter()
        try:
            if self._is_stopped:
                raise Unavailable(_STOPPED)
            job.future.set_result(job.work(job.watch))
        except Exception as error:
            job.future.set_exception(Unavailable(_STOPPED) if self._is_stopped else error)
