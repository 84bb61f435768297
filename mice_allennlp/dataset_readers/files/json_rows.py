"""JSON Lines, and a JSON array."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from types import SimpleNamespace
from typing import IO, Any

import ijson

from mice_allennlp.dataset_readers.files.lines import FENCE, Rows, all_lines, filled_lines
from mice_allennlp.labels.names import fold
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks.label_studio import is_task

MAX_DEPTH = 100
# The faster backends alter lone surrogates, and refuse whole numbers of more than 64 bits.
_PARSER = ijson.get_backend("python")
_BLOCK = 2**20
_ONE_ARRAY = "The file must be one array of objects."


def json_lines(file: IO[str], location: str, names: set[str]) -> Rows:
    fix = 'Each line must be one object, such as {"text": "A fine film."}.'
    for number, line in filled_lines(file, location):
        yield f"line {number}", _parsed(line, f"{location}, line {number}", fix)


def json_rows(file: IO[str], location: str, names: set[str]) -> Rows:
    """An array of objects, one object a line, or one object."""
    file.seek(0)
    start = file.read(4096)
    fence = FENCE.match(start)
    if start[fence.end() if fence else 0 :].lstrip().startswith("["):
        return _array_items(file, location, bool(fence))
    lines = [line for _, line in islice(filled_lines(file, location), 2)]
    if not lines or (len(lines) == 2 and any(is_object(line) for line in lines)):
        return json_lines(file, location, names)
    return _one_object(file, location, names)


def _one_object(file: IO[str], location: str, names: set[str]) -> Rows:
    row = _parsed("".join(_unfenced(file, location)), location, _ONE_ARRAY)
    has_text = any(fold(key) in names and isinstance(value, str) for key, value in row.items())
    if not (has_text or is_task(row)):
        for key, value in row.items():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                raise MiceError(f'{location}: its rows lie under "{key}". Save that array alone.')
        if row and all(isinstance(value, (dict, list)) for value in row.values()):
            raise MiceError(
                f"{location}: it holds columns, and not rows. "
                'From pandas, save it with to_json(orient="records").'
            )
    yield "line 1", row


def _unfenced(file: IO[str], location: str) -> Iterator[str]:
    return ("\n" if FENCE.fullmatch(line) else line for line in all_lines(file, location))


def _array_items(file: IO[str], location: str, fenced: bool) -> Rows:
    file.seek(0)
    blocks = _unfenced(file, location) if fenced else iter(lambda: file.read(_BLOCK), "")
    as_utf8 = SimpleNamespace(read=lambda size: next(blocks, "").encode() if size else b"")
    count = 0

    def events() -> Iterator[tuple[str, Any]]:
        depth = 0
        for event, value in _PARSER.basic_parse(as_utf8, use_float=True):
            depth += event.startswith("start_") - event.startswith("end_")
            if depth > MAX_DEPTH + 1:
                raise _too_deep(f"{location}, item {count + 1}")
            yield event, value

    try:
        for count, item in enumerate(_PARSER.items(_PARSER.parse(events()), "item"), 1):
            yield f"item {count}", _checked(item, f"{location}, item {count}")
    except UnicodeError:
        raise
    except (ijson.JSONError, ValueError) as error:
        raise MiceError(
            f"{location}, after item {count}: not JSON ({str(error).splitlines()[0][:200]}). "
            + _ONE_ARRAY
        ) from None


def is_object(line: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(line), dict)
    return False


def _parsed(text: str, place: str, fix: str) -> dict[str, Any]:
    try:
        return _checked(json.loads(text), place)
    except RecursionError:
        raise _too_deep(place) from None
    except ValueError as error:
        cause = error if "\n" in text else str(error).replace(": line 1 column", " at column")
        raise MiceError(f"{place}: not JSON ({cause}). {fix}") from None


def _checked(row: Any, place: str) -> dict[str, Any]:
    if not isinstance(row, dict):
        raise MiceError(
            f"{place}: a row must be a JSON object, not {type(row).__name__}. "
            'Write it as {"text": "..."}, one a line; a JSON array goes in a .json file.'
        )
    level: list[Any] = [row]
    for _ in range(MAX_DEPTH):
        inner = (v for each in level for v in (each.values() if isinstance(each, dict) else each))
        if not (level := [value for value in inner if isinstance(value, (dict, list))]):
            return row
    raise _too_deep(place)


def _too_deep(place: str) -> MiceError:
    return MiceError(
        f"{place}: it is nested too deep; the limit is {MAX_DEPTH} levels. "
        "Leave out the keys that the predictor does not read."
    )
