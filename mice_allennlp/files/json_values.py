"""Users' values, made fit for a record."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np


def is_missing(value: Any) -> bool:
    """pandas writes a missing value as NaN, or as its own `NA` and `NaT`."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_json(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null. What else it lacks becomes its text."""
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [as_json(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, (str, int)) else None if is_missing(value) else str(value)


def clipped(value: Any, most: int) -> Any:
    """If it takes more than `most` characters, just those, and a mark."""
    text = value if isinstance(value, str) else str(value)
    return value if len(text) <= most else f"{text[:most]}… [cut from {len(text):,} characters]"
