"""The one thread that uses the models."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from mice_allennlp.common.errors import MiceError
from mice_allennlp.common.watch import Step, Watch

MOST_WAITING = 8
_STOPPED = "the server was stopped. Start mice-serve again."


class Unavailable(MiceError):
    pass


class Job:
    """`work` gets the `watch`. By the `name`, a client can ask for the job's latest `step`."""

    def __init__(self, work: Callable[[Watch], Any], watch: Watch, name: str | None) -> None:
        self.work, self.watch, self.name = work, watch, name
        self.future: Future = Future()
        self.step: Step | None = None
        self.batches = 0
        watch.on_step = partial(setattr, self, "step")


class ModelThread:
    """Searches run one after another. Quick jobs run between two batches of a search."""

    def __init__(self) -> None:
        self.search: Job | None = None
        self._quick: deque[Job] = deque()
        self._searches: deque[Job] = deque()
        self._running: list[Job] = []
        self._changed, self._is_stopped = threading.Condition(), False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return len(self._searches)

    def submit(self, job: Job, is_quick: bool) -> None:
        queue = self._quick if is_quick else self._searches
        with self._changed:
            if self._is_stopped:
                raise Unavailable(_STOPPED)
            if len(queue) >= MOST_WAITING:
                raise Unavailable(f"{MOST_WAITING} requests are waiting. Try again in a moment.")
            queue.append(job)
            self._changed.notify()

    def cancel(self, job: Job) -> None:
        job.watch.cancel()
        with self._changed:
            for queue in (self._quick, self._searches):
                with suppress(ValueError):
                    queue.remove(job)

    def stop(self) -> None:
        """Waits for the batch in hand: a process that ends in the middle of one aborts."""
        with self._changed:
            self._is_stopped = True
            self._changed.notify()
        for job in [*self._running]:
            job.watch.cancel()
        self._thread.join()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._quick or self._searches or self._is_stopped)
                if not (queue := self._quick or self._searches):
                    return
                job = queue.popleft()
            if queue is self._searches:
                self.search, job.watch.on_check = job, partial(self._between_batches, job)
            self._run(job)
            self.search = None

    def _run(self, job: Job) -> None:
        job.watch.started = time.perf_counter()
        self._running.append(job)
        try:
            if self._is_stopped:
                raise Unavailable(_STOPPED)
            job.future.set_result(job.work(job.watch))
        except Exception as error:
            job.future.set_exception(Unavailable(_STOPPED) if self._is_stopped else error)
        finally:
            self._running.pop()

    def _between_batches(self, search: Job) -> None:
        search.batches += 1
        for _ in range(MOST_WAITING):
            with self._changed:
                if not self._quick:
                    return
                quick = self._quick.popleft()
            self._run(quick)
