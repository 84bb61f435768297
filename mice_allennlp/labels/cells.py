"""A cell that holds several labels."""

from ast import literal_eval
from collections.abc import Sized
from contextlib import suppress
from typing import Any

from mice_allennlp.labels.names import fold


def as_list(cell: Any) -> list[Any] | None:
    value = _parsed(cell)
    if is_choices(value):
        value = value["choices"]
    return list(value) if isinstance(value, (list, tuple)) else None


def is_choices(cell: Any) -> bool:
    """Whether it is Label Studio's `{"choices": ["billing", "shipping"]}`."""
    return isinstance(value := _parsed(cell), dict) and isinstance(value.get("choices"), list)


def _parsed(cell: Any) -> Any:
    """A table holds a list or an object as text."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return literal_eval(cell.strip())
    return cell


def are_flags(items: list[Any], labels: Sized) -> bool:
    """Whether there is a 0 or a 1 for each label."""
    return len(items) == len(labels) > 1 and {*map(fold, items)} <= {"0", "1"}
