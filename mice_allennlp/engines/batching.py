"""How much goes through a model at once."""

import logging
from collections.abc import Callable, Sequence
from math import inf
from typing import Any, TypeVar

import numpy as np

from mice_allennlp.compat.old_torch import is_out_of_memory
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

# On a CPU, one more pass costs about as much as this many tokens do.
_CPU_PADDING = 40
# For a judge or an editor on a CPU. A larger batch is no quicker, and its buffers are kept.
CPU_TOKENS = 512


class Batcher:
    """
    Runs items of like length together. Running out of GPU memory halves `size` for good.
    An item starts a new batch, if the others would need more `padding` than this to match it,
    or if the batch would have more than `tokens`.
    """

    def __init__(self, size: int, padding: float = inf, tokens: float = inf) -> None:
        self.size, self.padding, self.tokens = size, padding, tokens

    @classmethod
    def on(cls, device: Any, size: int | None = None, tokens: float = inf) -> "Batcher":
        """For a model that pads, and lengths in tokens. `tokens` bounds a CPU's batches alone."""
        return cls(size or 32, _CPU_PADDING, tokens) if device.type == "cpu" else cls(size or 128)

    def map(
        self,
        function: Callable[[list[Item]], Sequence[Result]],
        items: Sequence[Item],
        length: Callable[[Item], float],
    ) -> list[Result]:
        lengths = [length(item) for item in items]
        waiting = sorted(range(len(items)), key=lengths.__getitem__)
        results: dict[int, Result] = {}
        while waiting:
            batch = waiting[: self._count([lengths[i] for i in waiting[: self.size]])]
            try:
                results.update(zip(batch, function([items[i] for i in batch]), strict=True))
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    fix = f"Free some of it, or pass {option('cuda_device', -1)} to use the CPU."
                    raise MiceError(f"the GPU's memory is too small for one text. {fix}") from error
                self.size = len(batch) // 2
                logger.warning("Out of memory: going on with batches of %d", self.size)
            else:
                waiting = waiting[len(batch) :]
        return [results[i] for i in range(len(items))]

    def _count(self, lengths: list[float]) -> int:
        padding = 0.0
        for count in range(1, len(lengths)):
            padding += count * (lengths[count] - lengths[count - 1])
            if padding > self.padding or (count + 1) * lengths[count] > self.tokens:
                return count
        return len(lengths)


def padded_ids(rows: Sequence[Sequence[int]], pad: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Ids, and a mask that is 0 at the padding. Shapes: (rows, longest)."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, pad, np.int64)
    ids[mask] = [token for row in rows for token in row]
    return ids, mask.astype(np.int64)
