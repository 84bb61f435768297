"""Finding a table's header, and making rows of the cells beneath it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from mice_allennlp.dataset_readers.files.row_file import FENCE, Cells, RowFile, Rows
from mice_allennlp.labels.names import fold
from mice_allennlp.messages.errors import quoted

_SAMPLE_ROWS = 50


class Unnamed(str):
    """The key of a column with no name: "" for the first, then "Unnamed: 2" as in pandas."""


def filled(cells: Sequence[str]) -> int:
    """How many cells hold something. A Markdown fence holds nothing."""
    count = sum(bool(cell.strip()) for cell in cells)
    return 0 if count == 1 and FENCE.fullmatch(cells[0]) else count


class Header(NamedTuple):
    position: int  # among the rows; those above it are titles
    cells: list[str]
    is_known: bool  # whether it has a name that a column is expected to have
    rows_as_wide: int

    @classmethod
    def among(cls, rows: Iterable[list[str]], names: set[str]) -> "Header":
        sample = list(islice(rows, _SAMPLE_ROWS)) or [[]]
        known = [len(names.intersection(map(fold, row))) for row in sample]
        widths = Counter(len(row) for row in sample if filled(row) > 1)
        at = _position(sample, known, widths.most_common(1)[0][0] if widths else 1)
        return cls(at, sample[at], bool(known[at]), widths[len(sample[at])])


def _position(rows: list[list[str]], known: list[int], width: int) -> int:
    """
    The first row that is as wide as the table. A title can be that wide too, and then the row
    after it must leave no doubt, or a text such as "label" would be taken.
    """
    # A data frame's index has no name, so its header is one short.
    wide = [i for i, row in enumerate(rows) if filled(row) >= max(width - 1, min(width, 2))]
    first, *later = wide or [0]
    below_comments = next((i for i in wide if not rows[i][0].startswith("#")), first)
    # A header can be narrower than the rows: "text", above texts with commas.
    for index in (*range(first + 1), below_comments):
        if known[index]:
            return index
    for second in later[:1]:
        is_apart = second > first + 1 or len(rows[second]) != len(rows[first]) or width == 1
        if known[second] >= (1 if is_apart else 2):
            return second
    return first


def named_rows(header: Sequence[str], rows: Cells, file: RowFile) -> Rows:
    """A column with no name is kept if it holds something."""
    header = [cell.strip() for cell in header]
    if twice := [name for name, n in Counter(map(fold, header)).items() if name and n > 1]:
        raise file.error("", f"two columns are named {quoted(twice)}. Rename one.")
    keys = {index: name for index, name in enumerate(header) if name}

    def add_keys(some: Iterable[list[str]]) -> None:
        used = {index for cells in some for index, cell in enumerate(cells) if cell.strip()}
        for index in sorted(used - keys.keys()):
            key = f"Unnamed: {index}" if "" in keys.values() else ""
            while key in keys.values():
                key += ".1"
            keys[index] = Unnamed(key)

    # Joined files repeat their header. In a single column, that could as well be a text.
    repeated = header if filled(header) > 1 else None
    rows = (row for row in rows if filled(row[1]) and [c.strip() for c in row[1]] != repeated)
    sample = list(islice(rows, _SAMPLE_ROWS))
    add_keys(cells for _, cells in sample)
    for place, cells in chain(sample, rows):
        add_keys([cells])
        yield place, {keys[i]: cells[i] if i < len(cells) else "" for i in sorted(keys)}
