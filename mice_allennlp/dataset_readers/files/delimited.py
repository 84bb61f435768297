"""CSV and TSV as people and spreadsheets save them."""

import csv
from functools import partial
from itertools import islice
from typing import IO, Any

from mice_allennlp.dataset_readers.files.header import Header, filled, named_rows
from mice_allennlp.dataset_readers.files.lines import Cells, Rows, all_lines
from mice_allennlp.dataset_readers.files.quotes import merged_lines
from mice_allennlp.messages.errors import MiceError


def delimited_rows(delimiters: str, file: IO[str], location: str, names: set[str]) -> Rows:
    """Of the `delimiters` that fit equally well, the first is taken."""
    csv.field_size_limit(2**31 - 1)
    lines = partial(all_lines, file, location)

    def fit(delimiter: str) -> tuple[bool, int]:
        found = Header.among(csv.reader(lines(), delimiter=delimiter, skipinitialspace=True), names)
        return found.is_known, found.rows_as_wide

    delimiter = max(delimiters, key=fit)
    reader = partial(csv.reader, delimiter=delimiter)
    header = Header.among(reader(lines()), names)
    spaced = any(cell.startswith(" ") for cell in header.cells[1:])  # As in "text, label".
    try:
        merged, unpaired = merged_lines(lines(), delimiter, header.position, spaced), False
    except csv.Error:
        merged, unpaired = None, True
    # Spreadsheets quote the cells of a TSV. Most scripts do not, and leave quotes as text.
    if delimiter == "\t" and (unpaired or (merged and len(header.cells) > 1)):
        reader = partial(reader, quoting=csv.QUOTE_NONE)
        header = Header.among(reader(lines()), names)
    elif merged:
        raise MiceError(
            f"{location}, lines {merged[0]} to {merged[-1]}: a quote opens on line {merged[0]} and "
            f"closes on line {merged[-1]}, which would make these lines one row. If each is a row, "
            'put those two cells in double quotes, and write a quote inside them as "". If they '
            "are one row, put the header's first name in double quotes, to show that cells are "
            "quoted."
        )
    rows = _numbered(reader(lines(), strict=True, skipinitialspace=spaced), location)
    for _, cells in islice(rows, header.position, header.position + 1):
        yield from named_rows(cells, _as_wide(rows, cells, location, delimiter), location)


def _numbered(reader: Any, location: str) -> Cells:
    line = 1
    try:
        for cells in reader:
            yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise MiceError(
            f"{location}, line {line}: a quote is out of place ({error}). "
            'Put the whole cell in double quotes, and write a quote inside it as "".'
        ) from None


def _as_wide(rows: Cells, header: list[str], location: str, delimiter: str) -> Cells:
    named = max((i + 1 for i, name in enumerate(header) if name.strip()), default=0)
    for place, cells in rows:
        if len(cells) > len(header) and filled(cells[named:]):
            raise MiceError(
                f"{location}, {place}: {len(cells)} cells, but the header has {len(header)}. "
                f"Put double quotes around a text that holds {delimiter!r}."
            )
        yield place, cells
