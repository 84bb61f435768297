"""Label Studio's exports, as flat rows that all have the same labels' keys."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import chain
from typing import Any

from mice_allennlp.labels.names import fold


def is_task(row: Any, texts: Collection[str] = ()) -> bool:
    """In its JSON format. A row with one of `texts` as a key is some other row with a `data`."""
    if not isinstance(row, Mapping) or not isinstance(row.get("data"), Mapping):
        return False
    has_text = any(fold(key) in texts and isinstance(value, str) for key, value in row.items())
    return isinstance(row.get("annotations"), list) and not has_text


def flattened(read: Callable[[], Iterator[Any]], texts: Collection[str]) -> Iterator[Any]:
    """What `read` gives: pairs of a place and a row. The first row tells if they are an export."""
    if (first := next(rows := read(), None)) is None:
        return rows
    is_minimal = isinstance(row := first[1], Mapping) and {*row} >= {"annotator", "annotation_id"}
    if not (is_minimal or is_task(row, texts)):
        return chain([first], rows)
    # A task that was skipped or not yet labelled lacks its label's key.
    empty = {key: None for _, row in read() if isinstance(row, Mapping) for key in flat(row)}
    return ((at, empty | {**flat(row)} if isinstance(row, Mapping) else row) for at, row in read())


def flat(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """
    A task's `data`, and each choice under the name of its control, as JSON-MIN has them. Where
    annotations differ, one that is marked as ground truth decides, or else there is no choice.
    """
    if not is_task(row):
        return row
    made = [each for each in _objects(row["annotations"]) if not each.get("was_cancelled")]
    answers = list(map(_choices, [each for each in made if each.get("ground_truth")] or made))
    flattened = {**({"id": row["id"]} if "id" in row else {}), **row["data"]}
    for name in dict.fromkeys(name for each in answers for name in each):
        first, *others = (each[name] for each in answers if name in each)
        agreed = all({*each} == {*first} for each in others)
        flattened[name] = (first[0] if len(first) == 1 else {"choices": first}) if agreed else None
    return flattened


def _choices(annotation: Mapping[str, Any]) -> dict[str, list[str]]:
    """Those for the whole text. A choice for a region has that region's `start` too."""
    return {
        str(result.get("from_name")): list(map(str, value["choices"]))
        for result in _objects(annotation.get("result"))
        for value in _objects([result.get("value")])
        if isinstance(value.get("choices"), list) and "start" not in value
    }


def _objects(items: Any) -> list[Mapping[str, Any]]:
    return [each for each in items if isinstance(each, Mapping)] if isinstance(items, list) else []
