"""A cell that holds several labels."""

import re
from ast import literal_eval
from collections.abc import Callable, Sized
from contextlib import suppress
from typing import Any

from mice_allennlp.labels.names import fold

_SEPARATOR = re.compile("[,;|] *")


def names_in(cell: Any, is_label: Callable[[Any], Any], has_several: bool = True) -> list[Any]:
    """Unless a row `has_several`, a comma is part of its one name, as in a decimal number."""
    if is_label(cell):
        return [cell]
    if (listed := as_list(cell)) is not None:
        return listed
    text = str(cell).strip()
    if separator_in(text, is_label) == "#":
        return text.split("#")
    return [name for name in _SEPARATOR.split(text) if name.strip()] if has_several else [cell]


def separator_in(text: str, is_label: Callable[[Any], Any]) -> str | None:
    """doccano joins labels with #, which may also be part of one."""
    if "#" in text and all(map(is_label, text.split("#"))):
        return "#"
    found = _SEPARATOR.search(text)
    return found[0] if found else None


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
