"""In a multi-label model, the label `X` means that X is on, and `not X` that it is off."""

from collections.abc import Collection

NOT = "not "


def opposite(label: str, labels: Collection[str]) -> str:
    """`labels` are the model's own."""
    return NOT + label if label in labels else label.removeprefix(NOT)
