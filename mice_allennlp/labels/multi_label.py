"""A multi-label model's answers. They are written as `X` for on, and `not X` for off."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

_OFF = "not "


class Switch(NamedTuple):
    """One of the model's own labels, on or off. `str` gives its name."""

    label: str
    is_on: bool

    @classmethod
    def named(cls, name: str, labels: Collection[str] = ()) -> "Switch":
        """`labels` are the model's own, any of which may itself begin with "not"."""
        label = name if name in labels else name.removeprefix(_OFF)
        return cls(label, label == name)

    @property
    def sign(self) -> int:
        return 1 if self.is_on else -1

    def __str__(self) -> str:
        return self.label if self.is_on else _OFF + self.label


def off(label: str) -> str:
    return str(Switch(label, False))


def on_and_off(labels: Iterable[str]) -> list[str]:
    return [*(own := list(labels)), *map(off, own)]


def opposite(name: str, labels: Collection[str]) -> str:
    label, is_on = Switch.named(name, labels)
    return str(Switch(label, not is_on))
