"""Workers on the user's Ray cluster, as actors."""

import importlib
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from mice_allennlp.components import Config
from mice_allennlp.jobs.stage2 import Job
from mice_allennlp.jobs.workers import uploads
from mice_allennlp.jobs.workers.resources import share
from mice_allennlp.jobs.workers.worker import Worker
from mice_allennlp.messages.errors import reported_as


class _RemoteWorker(Worker):
    def download_and_load(self, files: dict[str, list[Any]], config: Config, *more: Any) -> None:
        import ray

        # It lasts as long as the worker, since a model loads when a row first needs it.
        self.folder, places = tempfile.TemporaryDirectory(), {}
        for number, (location, blocks) in enumerate(files.items()):
            for name, block in map(ray.get, blocks):
                file = Path(self.folder.name, str(number), name)
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open("ab") as opened:
                    opened.write(block)
                places[location] = str(Path(self.folder.name, str(number), Path(name).parts[0]))
        self.load(uploads.with_models_at(config, lambda each: places.get(each, each)), *more)

    def clean_up(self) -> None:
        self.folder.cleanup()


class Actors:
    def __init__(self, ray: Any, config: Config, count: int | None, packages: Sequence[str]):
        # Ray documents this for developers. Its top level gives only the whole cluster's sum.
        from ray._private.state import available_resources_per_node

        use_gpus = config["cuda_device"] != -1 and "GPU" in ray.cluster_resources()
        each = share(list(available_resources_per_node().values()), count, use_gpus)
        self.size = each.workers
        self.deaths: tuple[type[BaseException], ...] = (
            ray.exceptions.RayActorError,
            ray.exceptions.OutOfMemoryError,
            ray.exceptions.NodeDiedError,
        )
        files = {
            location: [ray.put(block) for block in uploads.blocks(location)]
            for location in uploads.local_models(config)
        }
        config = {**config, "cuda_device": 0 if each.gpus else -1}
        self._arguments = (files, config, packages, max(1, each.cpus))
        self._actor = ray.remote(_RemoteWorker).options(
            num_cpus=each.cpus, num_gpus=each.gpus, scheduling_strategy="SPREAD"
        )
        self._actors: dict[int, Any] = {}

    def start(self, number: int) -> Future:
        self._actors[number] = self._actor.remote()
        return self._actors[number].download_and_load.remote(*self._arguments).future()

    def explain(self, number: int, job: Job) -> Future:
        return self._actors[number].explain.remote(*job).future()

    def clean_up(self) -> None:
        """Ray kills its workers, which would leave their files behind."""
        wait([each.clean_up.remote().future() for each in self._actors.values()], timeout=5)


@contextmanager
def joined(
    address: str, config: Config, count: int | None, packages: Sequence[str]
) -> Iterator[Actors]:
    import ray

    options: dict[str, Any] = {"log_to_driver": False, "logging_level": "ERROR"}
    if packages:
        modules = [importlib.import_module(name.partition(".")[0]) for name in packages]
        paths = [next(iter(getattr(each, "__path__", ())), each.__file__) for each in modules]
        options.update(runtime_env={"py_modules": paths})
    fix = "Run the command on a node of the cluster, and check the address with `ray status`."
    with reported_as(f"--ray-address {address}: cannot join it", fix):
        ray.init(address, **options)
    with ExitStack() as stack:
        stack.callback(ray.shutdown)
        actors = Actors(ray, config, count, packages)
        stack.callback(actors.clean_up)
        yield actors
