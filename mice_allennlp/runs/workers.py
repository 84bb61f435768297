"""Stage 2 on many workers, as Ray actors."""

import importlib.util
import logging
import tempfile
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from allennlp.common.plugins import import_plugins
from allennlp.common.util import import_module_and_submodules

from mice_allennlp.errors import MiceError, describe
from mice_allennlp.experiment import Experiment
from mice_allennlp.explainer import Explainer, records_for_run
from mice_allennlp.explanation import Explanation
from mice_allennlp.recording import blank_record
from mice_allennlp.runs import cluster, shipping
from mice_allennlp.runs.stage2 import Job, Jobs, Results
from mice_allennlp.settings import Settings
from mice_allennlp.tasks import Row

logger = logging.getLogger(__name__)

# A row that takes this many workers down with it gets an `error` record.
_MOST_DEATHS = 3


class _Worker:
    """Runs in a process of its own, perhaps on another machine."""

    def load(
        self, settings: Settings, files: dict[str, list[Any]], packages: Sequence[str], threads: int
    ) -> None:
        import ray

        torch.set_num_threads(threads)
        import_plugins()
        for package in packages:
            import_module_and_submodules(package)
        with tempfile.TemporaryDirectory() as folder:
            places = {}
            for number, (location, blocks) in enumerate(files.items()):
                for name, block in map(ray.get, blocks):
                    file = Path(folder, str(number), name)
                    file.parent.mkdir(parents=True, exist_ok=True)
                    with file.open("ab") as opened:
                        opened.write(block)
                    places[location] = str(Path(folder, str(number), Path(name).parts[0]))
            here = shipping.with_models_at(settings, lambda each: places.get(each, each))
            self.explainer = Explainer(Experiment(here))

    def explain(self, index: int, row: Row) -> list[Explanation]:
        return records_for_run(self.explainer, index, row)


@dataclass(frozen=True)
class Workers:
    """`count` workers on a Ray of their own, or on the cluster at `address`."""

    count: int | None
    address: str | None = None
    packages: Sequence[str] = ()

    def __post_init__(self) -> None:
        if importlib.util.find_spec("ray") is None:
            raise MiceError("--workers and --ray-address need Ray. Add it: pip install ray")

    def explain(self, settings: Settings, jobs: Jobs) -> Results:
        with cluster.connected(self.address, self.packages) as ray:
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            share = cluster.share(nodes, self.count, settings["cuda_device"] != -1)
            settings = {key: settings[key] for key in settings if key not in ("data", "stage1")}
            settings["cuda_device"] = 0 if share.gpus else -1
            files = {
                location: [ray.put(block) for block in shipping.blocks(location)]
                for location in (shipping.local_models(settings) if self.address else ())
            }
            pool = _Pool(ray, share, (settings, files, self.packages, max(1, share.cpus)))
            yield from pool.work_through(jobs)


class _Pool:
    """Keeps one row in flight at each worker, and replaces the workers that die."""

    def __init__(self, ray: Any, share: cluster.Share, load_arguments: tuple[Any, ...]) -> None:
        self.ray, self.size, self.load_arguments = ray, share.workers, load_arguments
        self.actor = ray.remote(_Worker).options(
            num_cpus=share.cpus, num_gpus=share.gpus, scheduling_strategy="SPREAD"
        )
        self.busy: dict[Any, tuple[Any, Job | None]] = {}  # by the result that each owes
        self.idle: list[Any] = []
        self.waiting: deque[Job] = deque()
        self.deaths: Counter[int | None] = Counter()  # by row; None is for those while loading

    def work_through(self, jobs: Jobs) -> Results:
        for _ in range(self.size):
            self._start()
        fresh = iter(jobs)
        while True:
            self.waiting.extend(islice(fresh, max(0, self.size - len(self.waiting))))
            if not self.waiting and not any(job for _, job in self.busy.values()):
                return
            while self.idle and self.waiting:
                worker, job = self.idle.pop(), self.waiting.popleft()
                self.busy[worker.explain.remote(*job)] = (worker, job)
            # The time-out lets signals through.
            for result in self.ray.wait(list(self.busy), timeout=1)[0]:
                if records := self._collect(result):
                    yield records

    def _start(self) -> None:
        # It gets no row until it has loaded, so no row waits on a worker that finds no room.
        worker = self.actor.remote()
        self.busy[worker.load.remote(*self.load_arguments)] = (worker, None)

    def _collect(self, result: Any) -> list[Explanation] | None:
        worker, job = self.busy.pop(result)
        try:
            records = self.ray.get(result)
        except self.ray.exceptions.RayTaskError as error:
            raise MiceError(f"a worker failed: {describe(error.cause)}") from error
        except self.ray.exceptions.RayError as error:
            logger.info("A worker died", exc_info=True)
            logger.warning("A worker died. Another takes its place.")
            self._start()
            return self._after_death(job, describe(error))
        self.idle.append(worker)
        return records

    def _after_death(self, job: Job | None, cause: str) -> list[Explanation] | None:
        self.deaths[job[0] if job else None] += 1
        if self.deaths[None] >= _MOST_DEATHS * self.size:
            raise MiceError(
                f"workers keep dying while they load ({cause}). Check that each machine has "
                "mice-allennlp installed, and memory for its workers."
            )
        if job and self.deaths[job[0]] >= _MOST_DEATHS:
            message = f"{_MOST_DEATHS} workers died on this row ({cause})"
            return [replace(blank_record(job[1], job[0]), status="error", message=message)]
        if job:
            self.waiting.appendleft(job)
        return None
