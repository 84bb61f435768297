"""A part that loads when it is first needed."""

from collections.abc import Callable
from threading import RLock
from typing import Generic, TypeVar

from mice_allennlp.messages.errors import MiceError

Part = TypeVar("Part")


class NotLoaded(MiceError):
    """It would fail for every row, so it ends the whole run."""


class Lazy(Generic[Part]):
    """Calling it gives the part."""

    # While transformers loads a model it patches torch, so only one loads at a time.
    _loading = RLock()

    def __init__(self, load: Callable[[], Part]) -> None:
        self._load = load
        self._loaded: list[Part] = []

    def __call__(self) -> Part:
        if not self._loaded:
            with self._loading:
                try:
                    self._loaded = self._loaded or [self._load()]
                except MiceError as error:
                    raise NotLoaded(error.wordings) from error
        return self._loaded[0]


def lazy(part: "Part | Lazy[Part]") -> Lazy[Part]:
    return part if isinstance(part, Lazy) else Lazy(lambda: part)
