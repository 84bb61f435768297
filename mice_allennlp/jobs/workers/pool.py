"""Stage 2 on many workers."""

import importlib.util
import logging
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from mice_allennlp.config.settings import Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.jobs.stage2 import Job, Jobs, Results
from mice_allennlp.jobs.workers.cluster import joined
from mice_allennlp.jobs.workers.local import Processes
from mice_allennlp.jobs.workers.worker import Backend
from mice_allennlp.messages.errors import MiceError, describe
from mice_allennlp.trials.recording import new_record

logger = logging.getLogger(__name__)

# A row that takes this many workers down with it gets an `error` record.
_MOST_DEATHS = 3


@dataclass(frozen=True)
class Workers:
    """`count` workers on this machine, or on the Ray cluster at `address`."""

    count: int | None
    address: str | None = None
    packages: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.address and "://" in self.address:
            raise MiceError(
                f"--ray-address {self.address}: Ray's client is not supported. "
                "Run the command on a node of the cluster, and give the head's HOST:PORT."
            )
        if self.address and importlib.util.find_spec("ray") is None:
            raise MiceError("--ray-address needs Ray. Add it: pip install ray")

    def explain(self, settings: Settings, jobs: Jobs) -> Results:
        config = {k: v for k, v in settings.to_config().items() if k not in ("data", "stage1")}
        arguments = config, self.count, self.packages
        # To Ray, "local" means a new cluster on this machine.
        remote = self.address and self.address != "local"
        running: Any = (
            joined(str(self.address), *arguments) if remote else Processes(*arguments).running()
        )
        with running as backend:
            yield from _Pool(backend).work_through(jobs)


class _Pool:
    """Keeps one row in flight at each worker, and replaces the workers that die."""

    def __init__(self, backend: Backend) -> None:
        self.backend, self.size = backend, backend.size
        self.busy: dict[Future, tuple[int, Job | None]] = {}  # by the result that each owes
        self.idle: list[int] = []
        self.waiting: deque[Job] = deque()
        self.deaths: Counter[int | None] = Counter()  # by row; None is for those while loading

    def work_through(self, jobs: Jobs) -> Results:
        for worker in range(self.size):
            self._start(worker)
        fresh = iter(jobs)
        while True:
            self.waiting.extend(islice(fresh, max(0, self.size - len(self.waiting))))
            if not self.waiting and not any(job for _, job in self.busy.values()):
                return
            while self.idle and self.waiting:
                worker, job = self.idle.pop(), self.waiting.popleft()
                self.busy[self.backend.explain(worker, job)] = (worker, job)
            for result in wait(self.busy, return_when=FIRST_COMPLETED).done:
                if records := self._collect(result):
                    yield records

    def _start(self, worker: int) -> None:
        # It gets no row until it has loaded, so no row waits on a worker that finds no room.
        self.busy[self.backend.start(worker)] = (worker, None)

    def _collect(self, result: Future) -> list[Explanation] | None:
        worker, job = self.busy.pop(result)
        error = result.exception()
        if isinstance(error, self.backend.deaths):
            logger.info("A worker died", exc_info=error)
            logger.warning("A worker died. Another takes its place.")
            self._start(worker)
            return self._after_death(job, describe(error))
        if error:  # Ray wraps what the worker raised.
            cause = getattr(error, "cause", error)
            words = cause.wordings if isinstance(cause, MiceError) else describe(cause)
            raise MiceError(f"a worker failed: {words}") from error
        self.idle.append(worker)
        return result.result()

    def _after_death(self, job: Job | None, cause: str) -> list[Explanation] | None:
        self.deaths[job[0] if job else None] += 1
        if self.deaths[None] >= _MOST_DEATHS * self.size:
            raise MiceError(
                f"workers keep dying while they load ({cause}). Check that each machine has "
                "mice-allennlp installed, and memory for its workers."
            )
        if job and self.deaths[job[0]] >= _MOST_DEATHS:
            message = f"{_MOST_DEATHS} workers died on this row ({cause})"
            return [replace(new_record(job[1], job[0]), status="error", message=message)]
        if job:
            self.waiting.appendleft(job)
        return None
