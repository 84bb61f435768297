"""JSON objects: one after another, as in JSON Lines, or in an array."""

import json
import re
from itertools import chain, islice
from typing import Any

from mice_allennlp.dataset_readers.files.row_file import RowFile, Rows
from mice_allennlp.labels.names import fold
from mice_allennlp.tasks.label_studio import is_task

MAX_DEPTH = 100
_BLOCK = 2**20
# What may stand between two rows, with Markdown's fence and the byte-order mark of a joined file.
_GAP = re.compile(r"(?:[\s,\ufeff]|```\w*)*")
_FORM = 'Write each row as an object, such as {"text": "A fine film."}, one a line or in an array.'
_TOO_DEEP = (
    f"it is nested too deep; the limit is {MAX_DEPTH} levels. "
    "Leave out the keys that the predictor does not read."
)


def json_rows(file: RowFile) -> Rows:
    """It holds a block of the file at a time. NaN is read too, since Python's `json` writes it."""
    decoder, text, at = json.JSONDecoder(), "", 0
    line, item = 1, 0  # `item` counts from 1 inside an array.
    with file.text(newline=None) as opened:
        while True:
            start = _GAP.match(text, at).end()  # type: ignore[union-attr]
            line += text.count("\n", at, start)
            place = f"item {item}" if item else f"line {line}"
            if text.startswith("]" if item else "[", start):
                at, item = start + 1, 0 if item else 1
                continue
            try:
                row, at = decoder.raw_decode(text, start)
            except RecursionError:
                raise file.error(place, _TOO_DEEP) from None
            except ValueError as error:
                rest, text, at = text[getattr(error, "pos", start) :], text[start:], 0
                # No token spans two lines, so only a fault in the last one may be the block's end.
                if "\n" not in rest and (more := opened.read(max(_BLOCK, len(text)))):
                    file.check_length(place, len(text))
                    text += more + opened.readline(_BLOCK)
                    continue
                if not text and not item:
                    return
                cause = str(getattr(error, "msg", error)).removesuffix(" at")
                near = repr(rest[:20]) if rest else "the end of the file"
                raise file.error(place, f"not JSON ({cause} at {near}). {_FORM}") from None
            yield place, _checked(row, file, place)
            line += text.count("\n", start, at)
            item += bool(item)


def json_document(file: RowFile) -> Rows:
    """Where the file is a single object, that must be a row, and no table in another shape."""
    first = list(islice(rows := json_rows(file), 2))
    row = first[0][1] if len(first) == 1 and first[0][0].startswith("line") else {}
    has_text = any(fold(key) in file.names and isinstance(x, str) for key, x in row.items())
    if row and not (has_text or is_task(row)):
        for key, value in row.items():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                raise file.error("", f'its rows lie under "{key}". Save that array alone.')
        if all(isinstance(value, (dict, list)) for value in row.values()):
            fix = 'From pandas, save it with to_json(orient="records").'
            raise file.error("", f"it holds columns, and not rows. {fix}")
    return chain(first, rows)


def _checked(row: Any, file: RowFile, place: str) -> dict[str, Any]:
    if not isinstance(row, dict):
        raise file.error(place, f"a row must be a JSON object, not {type(row).__name__}. {_FORM}")
    level: list[Any] = [row]
    for _ in range(MAX_DEPTH):
        inner = (v for each in level for v in (each.values() if isinstance(each, dict) else each))
        if not (level := [value for value in inner if isinstance(value, (dict, list))]):
            return row
    raise file.error(place, _TOO_DEEP)
