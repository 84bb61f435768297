"""The `datasets` library holds a label as a number, and the names of the numbers apart."""

from collections.abc import Mapping
from typing import Any


class ClassNumber(int):
    """A `ClassLabel`'s value. Only a task can tell whether its model goes by number or by name."""

    names: list[str]

    @property
    def name(self) -> str | None:
        """None for the -1 of a withheld label."""
        return self.names[self] if 0 <= self < len(self.names) else None


def with_class_names(row: Mapping[str, Any], features: Mapping[str, Any]) -> dict[str, Any]:
    """`features` are as `datasets.Features.to_dict` gives them, and as a Parquet file has them."""
    return {key: _with_names(value, features.get(key)) for key, value in row.items()}


def _with_names(value: Any, feature: Any) -> Any:
    if isinstance(feature, list) and feature:  # A list of labels, as older versions wrote it.
        feature = {"feature": feature[0]}
    if not isinstance(feature, dict):
        return value
    if isinstance(value, list):
        return [_with_names(item, feature.get("feature")) for item in value]
    if feature.get("_type") == "ClassLabel" and feature.get("names") and isinstance(value, int):
        value = ClassNumber(value)
        value.names = feature["names"]
    return value
