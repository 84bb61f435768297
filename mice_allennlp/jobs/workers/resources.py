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
    cpus = [int(node.get("CPU", 0)) for node in nodes]
    if use_gpus:
        gpus = [int(node.get("GPU", 0)) for node in nodes]
        if (workers := workers or max(sum(gpus), 1)) > sum(gpus):
            raise MiceError(
                f"each worker takes a GPU, which makes {workers}, but only {sum(gpus)} are free. "
                "Lower --workers, wait for more, or pass --cuda-device -1."
            )
    elif not any(cpus):
        raise MiceError("--ray-address: the cluster has no free CPU. Wait for one, or add a node.")
    workers = workers or sum(map(bool, cpus))
    most = gpus if use_gpus else [workers] * len(nodes)  # workers on each node

    def has_room(cores: int) -> bool:
        return sum(map(min, most, (each // cores for each in cpus))) >= workers

    # The most cores each that still leave room for all. With too few cores, none is reserved.
    return Share(workers, next(filter(has_room, range(max(cpus), 0, -1)), 0), int(use_gpus))
