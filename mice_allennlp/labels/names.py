"""The names that one label goes by."""

from collections.abc import Collection, Mapping


def fold(name: object) -> str:
    """Keys and labels match whatever their case and outer spaces. `1`, `1.0` and `"1"` are one."""
    text = str(name).strip().casefold()
    return text[:-2] if text.endswith(".0") and text[:-2].removeprefix("-").isdigit() else text


def other_names(label: str, label_map: Mapping[str, str]) -> list[str]:
    """A task's `label_map` may lead from the data's name to the model's, or the other way."""
    meant = {fold(name): fold(other) for name, other in label_map.items()}
    own = fold(label)
    return [
        str(name)
        for name in (*label_map, *label_map.values())
        if fold(name) != own and meant.get(fold(name), fold(name)) == meant.get(own, own)
    ]


def label_called(name: object, labels: Collection[str], label_map: Mapping[str, str]) -> str | None:
    if str(name) in labels:
        return str(name)
    names = {fold(each) for each in (name, *other_names(str(name), label_map))}
    return next((label for label in labels if fold(label) in names), None)
