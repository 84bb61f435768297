"""Stage 2 on many workers."""

import importlib.util
import logging
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from itertools import islice

from mice_allennlp.config.settings import Settings
from mice_allennlp.engines.devices import free_gpu_memory
from mice_allennlp.explanation import Explanation
from mice_allennlp.jobs.stage2 import Results
from mice_allennlp.jobs.workers.cluster import Actors, joined
from mice_allennlp.jobs.workers.local import Processes
from mice_allennlp.messages.errors import MiceError, describe
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.recording import record_of

logger = logging.getLogger(__name__)

# A row that takes this many workers down with it gets an `error` record.
_MOST_DEATHS = 3
_LOADING = -1  # in place of a row's index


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

    def explain(self, settings: Settings, cases: Iterable[Case]) -> Results:
        free_gpu_memory()
        config = {k: v for k, v in settings.to_config().items() if k not in ("data", "stage1")}
        # To Ray, "local" means a new cluster on this machine.
        address = None if self.address == "local" else self.address
        with joined(address, self.packages) if address else nullcontext():
            backend = (Actors if address else Processes)(config, self.count, self.packages)
            with closing(backend):
                yield from _Pool(backend).work_through(cases)


class _Pool:
    """
    Keeps each of the backend's workers in rows, and replaces those that die. A worker is known by
    its number, and its futures raise one of the backend's `deaths` once it has died.
    """

    def __init__(self, backend: Processes | Actors) -> None:
        self.backend, self.size, self.rows_at_once = backend, backend.size, 1
        self.busy: dict[Future, tuple[int, list[Case]]] = {}  # by the result that each owes
        self.idle: list[int] = []
        self.waiting: deque[list[Case]] = deque()  # what is sent together
        self.deaths: Counter[int] = Counter()  # by the row's index

    def work_through(self, cases: Iterable[Case]) -> Results:
        for worker in range(self.size):
            self._start(worker)
        fresh = iter(cases)
        batches = iter(lambda: list(islice(fresh, self.rows_at_once)), [])
        while True:
            self.waiting.extend(islice(batches, max(0, self.size - len(self.waiting))))
            if not self.waiting and not any(sent for _, sent in self.busy.values()):
                return
            while self.idle and self.waiting:
                worker, sent = self.idle.pop(), self.waiting.popleft()
                self.busy[self.backend.explain(worker, sent)] = (worker, sent)
            for result in wait(self.busy, return_when=FIRST_COMPLETED).done:
                yield from self._collect(result)

    def _start(self, worker: int) -> None:
        # It gets no row until it has loaded, so no row waits on a worker that finds no room.
        self.busy[self.backend.start(worker)] = (worker, [])

    def _collect(self, result: Future) -> list[list[Explanation]]:
        worker, sent = self.busy.pop(result)
        error = result.exception()
        if isinstance(error, self.backend.deaths):
            logger.info("A worker died", exc_info=error)
            logger.warning("A worker died. Another takes its place.")
            self._start(worker)
            return self._after_death(sent, describe(error))
        if error:  # Ray wraps what the worker raised.
            cause = getattr(error, "cause", error)
            words = cause.wordings if isinstance(cause, MiceError) else describe(cause)
            raise MiceError(f"a worker failed: {words}") from error
        self.idle.append(worker)
        if sent:
            return result.result()
        self.rows_at_once = result.result()
        return []

    def _after_death(self, sent: list[Case], cause: str) -> list[list[Explanation]]:
        self.deaths.update([case.index for case in sent] or [_LOADING])
        if self.deaths[_LOADING] >= _MOST_DEATHS * self.size:
            raise MiceError(
                f"workers keep dying while they load ({cause}). Check that each machine has "
                "mice-allennlp installed, and memory for its workers."
            )
        if sent and self.deaths[sent[0].index] >= _MOST_DEATHS:
            message = f"{_MOST_DEATHS} workers died on this row ({cause})"
            return [[replace(record_of(sent[0]), status="error", message=message)]]
        self.waiting.extendleft([case] for case in sent)  # Alone, only the row at fault dies again.
        return []
