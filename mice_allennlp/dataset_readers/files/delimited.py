"""CSV and TSV as people and spreadsheets save them."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

from mice_allennlp.dataset_readers.files.header import (
    SAMPLE_ROWS,
    filled,
    header_index,
    known,
    named_rows,
)
from mice_allennlp.dataset_readers.files.lines import Cells, Rows, all_lines
from mice_allennlp.dataset_readers.files.quotes import merged_lines
from mice_allennlp.messages.errors import MiceError

Lines = Callable[[], Iterator[str]]


def delimited_rows(delimiters: str, file: IO[str], location: str, names: set[str]) -> Rows:
    """Of the `delimiters` that fit equally well, the first is taken."""
    csv.field_size_limit(2**31 - 1)
    lines = partial(all_lines, file, location)
    delimiter = max(delimiters, key=lambda each: _fit(lines, each, names))
    quoting: Any = csv.QUOTE_MINIMAL
    index, header, spaced = _header(lines, delimiter, quoting, names)
    try:
        merged = merged_lines(lines(), delimiter, index, spaced)
        unpaired = False
    except csv.Error:
        merged, unpaired = None, True
    # Spreadsheets quote the cells of a TSV. Most scripts do not, and leave quotes as text.
    if delimiter == "\t" and (unpaired or (merged and len(header) > 1)):
        quoting = csv.QUOTE_NONE
        index, header, spaced = _header(lines, delimiter, quoting, names)
    elif merged:
        raise MiceError(
            f"{location}, lines {merged[0]} to {merged[-1]}: a quote opens on line {merged[0]} and "
            f"closes on line {merged[-1]}, which would make these lines one row. If each is a row, "
            'put those two cells in double quotes, and write a quote inside them as "". If they '
            "are one row, put the header's first name in double quotes, to show that cells are "
            "quoted."
        )
    reader = csv.reader(
        lines(), delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=spaced
    )
    rows = islice(_numbered(reader, location), index + 1, None)
    yield from named_rows(header, _as_wide(rows, header, location, delimiter), location)


def _header(
    lines: Lines, delimiter: str, quoting: int, names: set[str]
) -> tuple[int, list[str], bool]:
    """Its index and its cells; and whether a space follows each comma, as in "text, label"."""
    sample = _sample(lines, delimiter, quoting=quoting) or [[]]
    index = header_index(sample, names)
    if not any(cell.startswith(" ") for cell in sample[index][1:]):
        return index, sample[index], False
    return index, _sample(lines, delimiter, quoting=quoting, skipinitialspace=True)[index], True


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


def _sample(lines: Lines, delimiter: str, **options: Any) -> list[list[str]]:
    return list(islice(csv.reader(lines(), delimiter=delimiter, **options), SAMPLE_ROWS))


def _fit(lines: Lines, delimiter: str, names: set[str]) -> tuple[bool, int]:
    """Whether the header has a known name under this delimiter, and how many rows are as wide."""
    rows = _sample(lines, delimiter, skipinitialspace=True)
    header = rows[header_index(rows, names)] if rows else []
    widths = Counter(len(row) for row in rows if filled(row) > 1)
    return bool(known(header, names)), widths[len(header)]
