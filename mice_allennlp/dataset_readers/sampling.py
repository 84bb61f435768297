"""Which rows `--limit` and `--sample` take."""

from collections.abc import Collection
from random import Random

from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError


def chosen_rows(total: int, limit: int | None, sample: int | None, seed: int) -> Collection[int]:
    """The positions of all rows, of the first `limit`, or of a `sample`."""
    for name, value in (("limit", limit), ("sample", sample)):
        if value is not None and (not isinstance(value, int) or value < 1):
            raise MiceError(f"{either('--', '')}{name} is {value}. Use a whole number from 1.")
    if limit and sample:
        both = either("--limit and --sample", "limit and sample")
        raise MiceError(f"{both} both choose the rows. Give only one.")
    if sample:
        return set(Random(seed).sample(range(total), min(sample, total)))
    return range(min(limit or total, total))
