"""Stage 2 on many workers, as Ray actors."""

import importlib.util
import logging
import os
import tempfile
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from allennlp.common.plugins import import_plugins
from allennlp.common.util import import_module_and_submodules

from mice_allennlp.errors import MiceError, describe, reported_as
from mice_allennlp.experiment import Experiment
from mice_allennlp.explainer import Explainer, records_for_run
from mice_allennlp.explanation import Explanation
from mice_allennlp.recording import blank_record
from mice_allennlp.runs import shipping
from mice_allennlp.runs.stage2 import Jobs, Results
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
        with self._ray() as ray:
            count, resources = self._shares(ray, settings["cuda_device"] != -1)
            settings = {**settings, "cuda_device": 0 if resources["num_gpus"] else -1}
            models = {
                key: value for key, value in settings.items() if key not in ("data", "stage1")
            }
            files = {
                location: [ray.put(block) for block in shipping.blocks(location)]
                for location in (shipping.local_models(models) if self.address else ())
            }
            threads = max(1, int(resources["num_cpus"]))
            actor = ray.remote(_Worker).options(scheduling_strategy="SPREAD", **resources)
            busy: dict[Any, tuple[Any, tuple[int, Row] | None]] = {}

            def start() -> None:
                # It gets no row until it has loaded, so none waits on a worker that has no room.
                worker = actor.remote()
                busy[worker.load.remote(settings, files, self.packages, threads)] = (worker, None)

            for _ in range(count):
                start()
            fresh, again, idle = iter(jobs), deque[tuple[int, Row]](), []
            deaths: Counter[int | None] = Counter()
            upcoming = next(fresh, None)
            while upcoming or again or any(job for _, job in busy.values()):
                # The time-out lets signals through.
                for ready in ray.wait(list(busy), timeout=1)[0]:
                    worker, job = busy.pop(ready)
                    try:
                        records = ray.get(ready)
                    except ray.exceptions.RayTaskError as error:
                        raise MiceError(f"a worker failed: {describe(error.cause)}") from error
                    except ray.exceptions.RayError as error:
                        yield from self._mourn(job, error, deaths, again, count)
                        start()
                        continue
                    idle.append(worker)
                    if job:
                        yield records
                while idle and (again or upcoming):
                    job = again.popleft() if again else upcoming
                    if job is upcoming:
                        upcoming = next(fresh, None)
                    worker = idle.pop()
                    busy[worker.explain.remote(*job)] = (worker, job)

    def _mourn(
        self,
        job: tuple[int, Row] | None,
        error: Exception,
        deaths: Counter[int | None],
        again: deque[tuple[int, Row]],
        count: int,
    ) -> Iterator[list[Explanation]]:
        logger.info("A worker died", exc_info=error)
        logger.warning("A worker died. Another takes its place%s.", ", and its row" if job else "")
        deaths[job[0] if job else None] += 1
        if job is None:
            if deaths[None] >= _MOST_DEATHS * count:
                raise MiceError(
                    f"workers keep dying while they load ({describe(error)}). Check that each "
                    "machine has mice-allennlp installed, and memory for its workers."
                )
        elif deaths[job[0]] < _MOST_DEATHS:
            again.append(job)
        else:
            message = f"{_MOST_DEATHS} workers died on this row ({describe(error)})"
            yield [replace(blank_record(job[1], job[0]), status="error", message=message)]

    @contextmanager
    def _ray(self) -> Iterator[Any]:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        import ray

        if self.address:
            modules = [importlib.import_module(name.partition(".")[0]) for name in self.packages]
            paths = [next(iter(getattr(m, "__path__", ())), None) or m.__file__ for m in modules]
            options: dict[str, Any] = {"runtime_env": {"py_modules": paths} if paths else None}
        else:
            options = {
                "include_dashboard": False,
                "num_cpus": torch.get_num_threads(),
                "_node_ip_address": "127.0.0.1",
            }
        where = f"--ray-address {self.address}: cannot join it" if self.address else "Ray failed"
        with reported_as(where, "Check it with `ray status`."):
            ray.init(self.address or "local", log_to_driver=False, logging_level="ERROR", **options)
        try:
            yield ray
        finally:
            ray.shutdown()

    def _shares(self, ray: Any, use_gpus: bool) -> tuple[int, dict[str, float]]:
        """How many workers to start, and what each may use."""
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        cpus = [node["CPU"] for node in nodes if node.get("CPU")]
        gpus = int(sum(node.get("GPU", 0) for node in nodes)) if use_gpus else 0
        if not cpus:
            raise MiceError(f"--ray-address {self.address}: the cluster has no CPUs. Add a node.")
        count = self.count or gpus or len(cpus)
        if gpus:
            if count > gpus:
                raise MiceError(
                    f"--workers is {count}, but each takes a GPU and there are {gpus}. "
                    "Ask for fewer, or pass --cuda-device -1."
                )
            return count, {"num_gpus": 1, "num_cpus": 0}
        # The most cores each that still leave room for all; with too few cores, they share.
        fitting = (n for n in range(int(max(cpus)), 0, -1) if sum(c // n for c in cpus) >= count)
        return count, {"num_gpus": 0, "num_cpus": next(fitting, 0)}
