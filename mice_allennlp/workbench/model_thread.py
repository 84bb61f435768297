"""The one thread that uses the models."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any

from mice_allennlp.common.checkpoints import at_checkpoints
from mice_allennlp.common.errors import MiceError

MOST_WAITING = 8


class Busy(MiceError):
    pass


class _GivenUp(BaseException):
    """No `Exception`, so that nothing in a search takes it for a fault of its own."""


class Job:
    def __init__(self, work: Callable[[], Any]) -> None:
        self.work = work
        self.future: Future = Future()
        self.is_cancelled = False
        self.batches = 0


class ModelThread:
    """Searches run one after another. Quick jobs run between two batches of a search."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.search: Job | None = None
        self._quick: deque[Job] = deque()
        self._searches: deque[Job] = deque()
        self._changed = threading.Condition()
        # In the caller's context, so that under a command the advice names flags.
        threading.Thread(target=copy_context().run, args=[self._serve], daemon=True).start()

    @property
    def waiting(self) -> int:
        return len(self._searches)

    def submit(self, work: Callable[[], Any], is_quick: bool) -> Job:
        queue = self._quick if is_quick else self._searches
        with self._changed:
            if len(queue) >= MOST_WAITING:
                raise Busy(f"{MOST_WAITING} requests are waiting already. Try again in a moment.")
            queue.append(job := Job(work))
            self._changed.notify()
        return job

    def cancel(self, job: Job) -> None:
        job.is_cancelled = True
        with self._changed:
            for queue in (self._quick, self._searches):
                with suppress(ValueError):
                    queue.remove(job)

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._quick or self._searches)
                is_search = not self._quick
                job = (self._quick or self._searches).popleft()
            self.search = job if is_search else None
            self._run(job)
            self.search = None

    def _run(self, job: Job) -> None:
        try:
            with at_checkpoints(partial(self._between_batches, job, time.monotonic())):
                job.future.set_result(job.work())
        except _GivenUp:
            late = f"it took more than {self.timeout:g} seconds. Raise --row-timeout."
            job.future.set_exception(MiceError("it was cancelled." if job.is_cancelled else late))
        except Exception as error:
            job.future.set_exception(error)

    def _between_batches(self, job: Job, started: float) -> None:
        job.batches += 1
        if job.is_cancelled or 0 < self.timeout < time.monotonic() - started:
            raise _GivenUp
        for _ in range(MOST_WAITING if job is self.search else 0):
            with self._changed:
                if not self._quick:
                    return
                quick = self._quick.popleft()
            self._run(quick)
