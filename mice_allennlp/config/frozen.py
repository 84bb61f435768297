"""Read-only copies of nested dicts and lists."""

from collections.abc import Mapping
from os import PathLike, fspath
from types import MappingProxyType
from typing import Any


def frozen(value: Any) -> Any:
    if isinstance(value, Mapping):
        return MappingProxyType({key: frozen(item) for key, item in value.items()})
    return tuple(map(frozen, value)) if isinstance(value, (list, tuple)) else value


def thawed(value: Any) -> Any:
    """As JSON would hold it, so a path becomes its text."""
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, Mapping):
        return {key: thawed(item) for key, item in value.items()}
    return list(map(thawed, value)) if isinstance(value, (list, tuple)) else value
