"""The names that one label goes by."""

from collections.abc import Collection, Mapping
from unicodedata import normalize


def fold(name: object) -> str:
    """
    Keys and labels match whatever their case and outer spaces, and however an accent is encoded.
    `1`, `1.0` and `"1"` are one.
    """
    text = normalize("NFC", str(name).strip().casefold())
    return text[:-2] if text.endswith(".0") and text[:-2].removeprefix("-").isdigit() else text


def other_names(label: str, label_map: Mapping[str, str]) -> list[str]:
    """A task's `label_map` may lead from the data's name to the model's, or the other way."""
    names = [str(name) for name in (*label_map, *label_map.values()) if fold(name) != fold(label)]
    return [name for name in names if label_called(label, [name], label_map) is not None]


def label_called(name: object, labels: Collection[str], label_map: Mapping[str, str]) -> str | None:
    """The one of `labels` that `name` stands for: by name or `label_map`, never by index."""
    if str(name) in labels:
        return str(name)
    meant = {fold(each): fold(other) for each, other in label_map.items()}
    wanted = meant.get(fold(name), fold(name))
    return next((x for x in labels if meant.get(fold(x), fold(x)) == wanted), None)
