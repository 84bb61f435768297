"""Rows as Python callers have them."""

from collections.abc import Iterable, Mapping
from typing import Any

from mice_allennlp.files.json_values import is_missing
from mice_allennlp.labels.names import fold
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks import label_studio
from mice_allennlp.tasks.class_labels import with_class_names
from mice_allennlp.tasks.task import Row

_TEXTS = ("text", "sentence")


def as_row(given: Any, key: str) -> Row:
    """A text, which goes under `key`; a mapping; a pandas row; or a named tuple."""
    if isinstance(given, str):
        return {key: given}
    if hasattr(given, "_asdict"):
        given = given._asdict()
    elif getattr(given, "ndim", None) == 1 and hasattr(given, "to_dict"):
        given = given.to_dict()
    if not isinstance(given, Mapping):
        raise MiceError(
            f'row is a {type(given).__name__}. Give one text, or one dict such as {{"{key}": '
            '"..."} or {"premise": "...", "hypothesis": "..."}. For many, call explain_many.'
        )
    if label_studio.is_task(given, (fold(key), *_TEXTS)):
        given = label_studio.flat(given)
    # The arrays and scalars of numpy and of torch.
    return {
        str(name): value.tolist() if hasattr(value, "tolist") else value
        for name, value in given.items()
    }


def as_rows(given: Any) -> list[Any]:
    """The items of a list, a DataFrame or a `datasets.Dataset`, each for `as_row`."""
    if isinstance(given, (str, Mapping)) or not isinstance(given, Iterable):
        raise MiceError("rows is one row, or a dict. Give a list, a DataFrame or a Dataset.")
    if getattr(given, "ndim", None) == 2 and hasattr(given, "to_dict"):
        return given.to_dict("records")
    if not hasattr(getattr(given, "features", None), "to_dict"):
        rows = ["" if is_missing(each) else each for each in given]
        return [row for _, row in label_studio.flattened(lambda: enumerate(rows), _TEXTS)]
    features = given.features.to_dict()  # type: ignore[attr-defined]
    return [with_class_names(as_row(row, "text"), features) for row in given]
