"""Workers on the user's Ray cluster, as actors."""

import importlib
import logging
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mice_allennlp.components import Config
from mice_allennlp.jobs.workers import uploads
from mice_allennlp.jobs.workers.resources import share
from mice_allennlp.jobs.workers.worker import Worker
from mice_allennlp.messages.errors import reported_as
from mice_allennlp.tasks.case import Case

logger = logging.getLogger(__name__)


class _RemoteWorker(Worker):
    def download_and_load(self, uploaded: dict[str, Any], config: Config, *more: Any) -> int:
        import ray

        # It lasts as long as the worker, since a model loads when a row first needs it.
        self.folder, places = tempfile.TemporaryDirectory(), {}
        for number, (location, files) in enumerate(uploaded.items()):
            folder = Path(self.folder.name, str(number))
            for name, content in ray.get(files).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                content.tofile(folder / name)
                places[location] = str(folder / Path(name).parts[0])
        return self.load(uploads.with_models_at(config, lambda x: places.get(x, x)), *more)

    def clean_up(self) -> None:
        self.folder.cleanup()


class Actors:
    def __init__(self, config: Config, count: int | None, packages: Sequence[str]) -> None:
        import ray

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
        if (config["cuda_device"] or 0) > 0:
            logger.warning("Ray gives each worker a free GPU, whichever --cuda-device names.")
        files = {path: ray.put(uploads.files_of(path)) for path in uploads.local_models(config)}
        config = {**config, "cuda_device": 0 if each.gpus else -1}
        self._arguments = (files, config, packages, max(1, each.cpus))
        self._actor = ray.remote(_RemoteWorker).options(
            num_cpus=each.cpus, num_gpus=each.gpus, scheduling_strategy="SPREAD"
        )
        self._actors: dict[int, Any] = {}

    def start(self, number: int) -> Future:
        self._actors[number] = self._actor.remote()
        return self._actors[number].download_and_load.remote(*self._arguments).future()

    def explain(self, number: int, cases: list[Case]) -> Future:
        return self._actors[number].explain.remote(cases).future()

    def close(self) -> None:
        """Ray kills its workers, which would leave their files behind."""
        wait([each.clean_up.remote().future() for each in self._actors.values()], timeout=5)


@contextmanager
def joined(address: str, packages: Sequence[str]) -> Iterator[None]:
    import ray

    options: dict[str, Any] = {"log_to_driver": False, "logging_level": "ERROR"}
    if packages:
        modules = [importlib.import_module(name.partition(".")[0]) for name in packages]
        paths = [next(iter(getattr(each, "__path__", ())), each.__file__) for each in modules]
        options.update(runtime_env={"py_modules": paths})
    fix = "Run the command on a node of the cluster, and check the address with `ray status`."
    with reported_as(f"--ray-address {address}: cannot join it", fix):
        ray.init(address, **options)
    try:
        yield
    finally:
        ray.shutdown()
