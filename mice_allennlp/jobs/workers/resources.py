"""Dividing cores and GPUs among workers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mice_allennlp.messages.errors import MiceError


class Share(NamedTuple):
    """How many workers to start, and what each reserves."""

    workers: int
    cpus: int
    gpus: int


def share(nodes: Sequence[Mapping[str, float]], workers: int | None, use_gpus: bool) -> Share:
    """
    `nodes` are what each machine has free, since a worker that asks for more would wait. By
    default there is a worker a GPU, or else a node.
    """
    if use_gpus:
        gpus = sum(int(node.get("GPU", 0)) for node in nodes)
        if (workers := workers or max(gpus, 1)) > gpus:
            raise MiceError(
                f"each worker takes a GPU, which makes {workers}, but only {gpus} are free. "
                "Lower --workers, wait for more, or pass --cuda-device -1."
            )
        return Share(workers, 0, 1)
    if not (cpus := [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]):
        raise MiceError("--ray-address: the cluster has no free CPU. Wait for one, or add a node.")
    workers = workers or len(cpus)
    # The most cores each that still leave room for all. With too few cores, none is reserved.
    fitting = (n for n in range(max(cpus), 0, -1) if sum(each // n for each in cpus) >= workers)
    return Share(workers, next(fitting, 0), 0)
