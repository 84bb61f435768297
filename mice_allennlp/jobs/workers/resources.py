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
