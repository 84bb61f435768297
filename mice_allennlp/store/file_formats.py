"""Writing rows in each format that data is read from, with every value as it is, but formulas."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from operator import ne
from pathlib import Path
from tempfile import TemporaryFile
from textwrap import indent
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from mice_allennlp.files.formulas import escaped

# Each call starts from the first row, so that they need not fit in memory.
Rows = Callable[[], Iterator[dict[str, Any]]]

_ROW_GROUP = 1000
_LONGEST_CELL, _CELL_DIGITS = 32_767, 15
# What XML cannot hold, and an underscore that could be taken to start an escape.
_TO_ESCAPE = re.compile(r"[\x00-\x08\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def as_text(value: Any) -> str | None:
    if isinstance(value, (list, dict)):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)


def _keys(rows: Rows) -> list[str]:
    return list(dict.fromkeys(key for row in rows() for key in row))


def _json_lines(path: Path, rows: Rows) -> None:
    with path.open("w", encoding="ascii") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows())


def _json_array(path: Path, rows: Rows) -> None:
    with path.open("w", encoding="ascii") as file:
        for number, row in enumerate(rows()):
            file.write((",\n" if number else "[\n") + indent(json.dumps(row, indent=1), " "))
        file.write("\n]\n")


def _delimited(separator: str, path: Path, rows: Rows) -> int:
    keys, changed = _keys(rows), 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        for texts in chain([keys], ([as_text(row.get(k)) or "" for k in keys] for row in rows())):
            writer.writerow(cells := list(map(escaped, texts)))
            changed += sum(map(ne, cells, texts))
    return changed


def _parquet(path: Path, rows: Rows) -> None:
    """A column is written as text if no one type of Parquet's holds all its values unchanged."""
    import pyarrow as pa
    import pyarrow.parquet

    keys, misfit = _keys(rows), (pa.ArrowException, OverflowError, TypeError)

    def groups() -> Iterator[dict[str, list[Any]]]:
        remaining = rows()
        while group := list(islice(remaining, _ROW_GROUP)):
            yield {key: [row.get(key) for row in group] for key in keys}

    def holds(kind: Any, values: list[Any]) -> bool:
        with suppress(*misfit):
            return pa.array(values, kind).to_pylist() == values and "struct<>" not in str(kind)
        return False

    widest: dict[str, Any] = defaultdict(pa.null)
    for columns in groups():
        for key, values in columns.items():
            with suppress(*misfit):
                both = [pa.schema({key: kind}) for kind in (widest[key], pa.array(values).type)]
                widest[key] = pa.unify_schemas(both, promote_options="permissive").types[0]
    fitting = {key: [widest[key], pa.uint64()] for key in keys}
    for columns in groups():
        fitting = {key: [k for k in fitting[key] if holds(k, columns[key])] for key in keys}
    schema = pa.schema({key: [*fitting[key], pa.string()][0] for key in keys})
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for columns in groups():
            texts = {key: list(map(as_text, columns[key])) for key in keys if not fitting[key]}
            writer.write_table(pa.table(columns | texts, schema))


def _workbook(path: Path, rows: Rows) -> None:
    import openpyxl

    keys, too_long = _keys(rows), set()
    for key, value in (item for row in rows() for item in row.items()):
        if len(_escaped(as_text(value) or "").encode("utf-16-le")) > 2 * _LONGEST_CELL:
            raise ValueError(f"a text is longer than a cell's {_LONGEST_CELL:,} characters")
        if isinstance(value, int) and abs(value) >= 10**_CELL_DIGITS:
            too_long.add(key)  # A spreadsheet would round it.
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(key: str, value: Any) -> Any:
        made = openpyxl.cell.WriteOnlyCell(sheet)
        if isinstance(value, bool):
            made.value = value
        elif isinstance(value, (int, float)) and key not in too_long:
            made.value, made.data_type = repr(value), "n"  # openpyxl would drop a 17th digit.
        elif text := as_text(value):
            made.value, made.data_type = _escaped(text), "s"  # Never a formula.
        return made

    sheet.append([cell(key, key) for key in keys])
    for row in rows():
        sheet.append([cell(key, row.get(key)) for key in keys])
    with TemporaryFile(dir=path.parent) as saved:
        book.save(saved)
        _keep_carriage_returns(ZipFile(saved), path)


def _keep_carriage_returns(book: ZipFile, path: Path) -> None:
    """XML reads a bare one as a line feed, and pandas would show an `_x000D_` as it is."""
    with book, ZipFile(path, "w", ZIP_DEFLATED) as new:
        for name in book.namelist():
            with book.open(name) as source, new.open(name, "w") as target:
                while block := source.read(2**20):
                    target.write(block.replace(b"\r", b"&#13;") if "worksheets/" in name else block)


def _escaped(text: str) -> str:
    """By the rule of Office Open XML: `_x001B_` stands for the character U+001B."""
    return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


# A format that cannot mark a cell as text returns how many cells it had to change.
WRITERS: dict[str, Callable[[Path, Rows], int | None]] = {
    ".jsonl": _json_lines,
    ".json": _json_array,
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".parquet": _parquet,
    ".xlsx": _workbook,
}
