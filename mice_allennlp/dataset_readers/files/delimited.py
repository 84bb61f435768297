"""CSV and TSV as people and spreadsheets save them."""

import csv
from functools import partial
from itertools import islice
from typing import Any

from mice_allennlp.dataset_readers.files.header import Header, filled, named_rows
from mice_allennlp.dataset_readers.files.quotes import merged_lines
from mice_allennlp.dataset_readers.files.row_file import Cells, RowFile, Rows


def delimited_rows(delimiters: str, file: RowFile) -> Rows:
    """Of the `delimiters` that fit equally well, the first is taken."""
    csv.field_size_limit(2**31 - 1)

    def fit(delimiter: str) -> tuple[bool, int]:
        rows = csv.reader(file.lines(), delimiter=delimiter, skipinitialspace=True)
        found = Header.among(rows, file.names)
        return found.is_known, found.rows_as_wide

    delimiter = max(delimiters, key=fit)
    reader = partial(csv.reader, delimiter=delimiter)
    header = Header.among(reader(file.lines()), file.names)
    spaced = any(cell.startswith(" ") for cell in header.cells[1:])  # As in "text, label".
    try:
        merged, unpaired = merged_lines(file.lines(), delimiter, header.position, spaced), False
    except csv.Error:
        merged, unpaired = None, True
    # Spreadsheets quote the cells of a TSV. Most scripts do not, and leave quotes as text.
    if delimiter == "\t" and (unpaired or (merged and len(header.cells) > 1)):
        reader = partial(reader, quoting=csv.QUOTE_NONE)
        header = Header.among(reader(file.lines()), file.names)
    elif merged:
        raise file.error(
            f"lines {merged[0]} to {merged[-1]}",
            f"a quote opens on line {merged[0]} and closes on line {merged[-1]}, which would make "
            "these lines one row. If each is a row, put those two cells in double quotes, and "
            'write a quote inside them as "". If they are one row, put the header\'s first name in '
            "double quotes, to show that cells are quoted.",
        )
    rows = _numbered(reader(file.lines(), strict=True, skipinitialspace=spaced), file)
    for _, cells in islice(rows, header.position, header.position + 1):
        yield from named_rows(cells, _as_wide(rows, cells, file, delimiter), file)


def _numbered(reader: Any, file: RowFile) -> Cells:
    line = 1
    try:
        for cells in reader:
            yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        fix = 'Put the whole cell in double quotes, and write a quote inside it as "".'
        raise file.error(f"line {line}", f"a quote is out of place ({error}). {fix}") from None


def _as_wide(rows: Cells, header: list[str], file: RowFile, delimiter: str) -> Cells:
    named = max((i + 1 for i, name in enumerate(header) if name.strip()), default=0)
    for place, cells in rows:
        if len(cells) > len(header) and filled(cells[named:]):
            fix = f"Put double quotes around a text that holds {delimiter!r}."
            raise file.error(place, f"{len(cells)} cells, but the header has {len(header)}. {fix}")
        yield place, cells
