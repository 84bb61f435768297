"""Starting or joining a Ray, and dividing its cores and GPUs among workers."""

import importlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch

from mice_allennlp.errors import MiceError, reported_as


class Share(NamedTuple):
    """How many workers to start, and what each reserves."""

    workers: int
    cpus: int
    gpus: int


@contextmanager
def without_api_server() -> Iterator[None]:
    """
    Ray starts one even with the dashboard and usage reports off, and it asks cloud metadata
    addresses where it is running. Actors need none of it, and Ray has no setting to leave it out.
    """
    from ray._private.node import Node

    start = Node.start_api_server
    Node.start_api_server = lambda *args, **kwargs: None  # type: ignore[method-assign]
    try:
        yield
    finally:
        Node.start_api_server = start  # type: ignore[method-assign]


@contextmanager
def connected(address: str | None, packages: Sequence[str]) -> Iterator[Any]:
    """Yields the `ray` module. With no `address`, the Ray is our own, and listens on loopback."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address is None:
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # It works on Linux too.
        # Ray's default would leave the workers next to no CPU beside any other busy program.
        os.environ.setdefault("RAY_worker_niceness", "0")
    import ray

    options: dict[str, Any] = {"log_to_driver": False, "logging_level": "ERROR"}
    if address is None:
        options.update(include_dashboard=False, num_cpus=torch.get_num_threads())
    elif packages:
        modules = [importlib.import_module(name.partition(".")[0]) for name in packages]
        paths = [next(iter(getattr(each, "__path__", ())), each.__file__) for each in modules]
        options.update(runtime_env={"py_modules": paths})
    problem = f"--ray-address {address}: cannot join it" if address else "Ray does not start"
    with reported_as(problem, "Check it with `ray status`."), without_api_server():
        ray.init(address or "local", **options)
    try:
        yield ray
    finally:
        ray.shutdown()


def share(nodes: Sequence[dict[str, float]], workers: int | None, use_gpus: bool) -> Share:
    """`nodes` are each machine's resources. By default there is a worker a GPU, or else a node."""
    cpus = [int(node["CPU"]) for node in nodes if node.get("CPU")]
    gpus = int(sum(node.get("GPU", 0) for node in nodes)) if use_gpus else 0
    if not cpus:
        raise MiceError("--ray-address: the cluster has no CPUs. Add a node.")
    workers = workers or gpus or len(cpus)
    if gpus:
        if workers > gpus:
            raise MiceError(
                f"--workers is {workers}, but each takes a GPU and there are {gpus}. "
                "Ask for fewer, or pass --cuda-device -1."
            )
        return Share(workers, 0, 1)
    # The most cores each that still leave room for all. With too few cores, none is reserved.
    fitting = (n for n in range(max(cpus), 0, -1) if sum(each // n for each in cpus) >= workers)
    return Share(workers, next(fitting, 0), 0)
