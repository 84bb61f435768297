"""Writing rows in each format that data is read from, with every value as it is."""

import csv
import json
import re
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

Rows = list[dict[str, Any]]

_LONGEST_CELL, _CELL_DIGITS = 32_767, 15
# What XML cannot hold, and an underscore that could be taken to start an escape.
_TO_ESCAPE = re.compile(r"[\x00-\x08\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def as_text(value: Any) -> str | None:
    if isinstance(value, (list, dict)):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)


def _columns(rows: Rows) -> dict[str, list[Any]]:
    keys = dict.fromkeys(key for row in rows for key in row)
    return {key: [row.get(key) for row in rows] for key in keys}


def _delimited(separator: str) -> Callable[[Path, Rows], None]:
    def write(path: Path, rows: Rows) -> None:
        columns = ([key, *map(as_text, values)] for key, values in _columns(rows).items())
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=separator).writerows(zip(*columns, strict=True))

    return write


def _parquet(path: Path, rows: Rows) -> None:
    import pyarrow.parquet

    def column(values: list[Any]) -> Any:
        """As text, if no one type of Parquet's holds them all unchanged."""
        for kind in (None, pyarrow.uint64()):
            with suppress(pyarrow.ArrowException, OverflowError, TypeError):
                array = pyarrow.array(values, kind)
                if array.to_pylist() == values and "struct<>" not in str(array.type):
                    return array
        return pyarrow.array([as_text(value) for value in values], pyarrow.string())

    columns = {key: column(values) for key, values in _columns(rows).items()}
    pyarrow.parquet.write_table(pyarrow.table(columns), path)


def _workbook(path: Path, rows: Rows) -> None:
    import openpyxl

    book = openpyxl.Workbook()
    for x, (key, values) in enumerate(_columns(rows).items(), 1):
        # A spreadsheet would round a longer whole number.
        fits = all(abs(value) < 10**_CELL_DIGITS for value in values if isinstance(value, int))
        for y, value in enumerate([key, *values], 1):
            cell = book.active.cell(y, x)
            if isinstance(value, bool):
                cell.value = value
            elif fits and isinstance(value, (int, float)):
                cell.value, cell.data_type = repr(value), "n"  # openpyxl would drop a 17th digit.
            elif text := as_text(value):
                cell.value, cell.data_type = _escaped(text), "s"  # Never a formula.
    book.save(saved := BytesIO())
    # XML reads a bare carriage return as a line feed, and pandas would show an `_x000D_` as it is.
    with ZipFile(saved) as old, ZipFile(path, "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, part.replace(b"\r", b"&#13;") if "worksheets/" in name else part)


def _escaped(text: str) -> str:
    """By the rule of Office Open XML: `_x001B_` stands for the character U+001B."""
    escaped = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(escaped.encode("utf-16-le")) > 2 * _LONGEST_CELL:
        raise ValueError(f"a text is longer than a cell's {_LONGEST_CELL:,} characters")
    return escaped


WRITERS: dict[str, Callable[[Path, Rows], Any]] = {
    ".jsonl": lambda path, rows: path.write_text("".join(json.dumps(r) + "\n" for r in rows)),
    ".json": lambda path, rows: path.write_text(json.dumps(rows, indent=1) + "\n"),
    ".csv": _delimited(","),
    ".tsv": _delimited("\t"),
    ".parquet": _parquet,
    ".xlsx": _workbook,
}
