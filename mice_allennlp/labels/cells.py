"""A cell that holds several labels."""

from ast import literal_eval
from collections.abc import Sized
from contextlib import suppress
from typing import Any

from mice_allennlp.labels.names import fold


def as_list(cell: Any) -> list[Any] | None:
    """A table holds a list as text."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return list(literal_eval(cell.strip()))
    return list(cell) if isinstance(cell, (list, tuple)) else None


def are_flags(items: list[Any], labels: Sized) -> bool:
    """Whether there is a 0 or a 1 for each label."""
    return len(items) == len(labels) > 1 and {*map(fold, items)} <= {"0", "1"}
