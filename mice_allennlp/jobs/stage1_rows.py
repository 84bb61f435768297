"""Which rows Stage 1 learns from, for either kind of editor."""

import heapq
from collections.abc import Callable, Collection, Iterable
from random import Random
from typing import TypeVar

from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.jobs.selection import Selection
from mice_allennlp.tasks import Task

Item = TypeVar("Item")


def drawn(
    usable: Callable[[Iterable[PlacedRow]], Iterable[Item]],
    explained: Selection,
    train: Selection | None,
    *,
    seed: int,
    fewest: int,
    most: int,
) -> list[Item]:
    """From `train`; or else from the rows that are not explained, unless those are too few."""

    def sample(source: Iterable[PlacedRow]) -> list[Item]:
        rng = Random(seed)
        return heapq.nsmallest(most, usable(source), key=lambda _: rng.random())

    rows = sample(train.source if train else explained.others())
    return sample(explained.source) if len(rows) < fewest and train is None else rows


def overlap(texts: Collection[str], explained: Selection, task: Task) -> int:
    """How many of the rows to explain have one of Stage 1's `texts`."""
    return sum(task.example(row).text in texts for _, (_, row) in explained)
