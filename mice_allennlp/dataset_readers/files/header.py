"""Finding a table's header, and making rows of the cells beneath it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, islice

from mice_allennlp.dataset_readers.files.lines import FENCE, Cells, Rows
from mice_allennlp.labels.names import fold
from mice_allennlp.messages.errors import MiceError, quoted

SAMPLE_ROWS = 50
_USUAL_COLUMNS = {"text", "sentence", "label", "premise", "sentence1", "original"}


class Unnamed(str):
    """The key of a column with no name: "" for the first, then "Unnamed: 2" as in pandas."""


def known_names(columns: Collection[str]) -> set[str]:
    return _USUAL_COLUMNS | {fold(name) for name in columns}


def filled(cells: Sequence[str]) -> int:
    """How many cells hold something. A Markdown fence holds nothing."""
    count = sum(bool(cell.strip()) for cell in cells)
    return 0 if count == 1 and FENCE.fullmatch(cells[0]) else count


def known(cells: Sequence[str], names: set[str]) -> int:
    return len(names.intersection(map(fold, cells)))


def header_index(rows: Sequence[Sequence[str]], names: set[str]) -> int:
    """
    The first row that is as wide as the table; those above it are titles. A title can be that wide
    too, and then the row after it must leave no doubt, or a text such as "label" would be taken.
    """
    widths = Counter(len(row) for row in rows if filled(row) > 1)
    width = widths.most_common(1)[0][0] if widths else 1
    # A data frame's index has no name, so its header is one short.
    wide = [i for i, row in enumerate(rows) if filled(row) >= max(width - 1, min(width, 2))]
    if not wide:
        return 0
    first = wide[0]
    # A header can be narrower than the rows: "text", above texts with commas.
    for index, row in enumerate(rows[: first + 1]):
        if known(row, names):
            return index
    below_comments = next((i for i in wide if not rows[i][0].startswith("#")), first)
    if known(rows[below_comments], names):
        return below_comments
    if len(wide) > 1:
        second = wide[1]
        set_apart = second > first + 1 or len(rows[second]) != len(rows[first])
        if known(rows[second], names) >= (1 if set_apart or width == 1 else 2):
            return second
    return first


def named_rows(header: Sequence[str], rows: Cells, location: str) -> Rows:
    """A column with no name is kept if it holds something."""
    header = [cell.strip() for cell in header]
    if twice := [name for name, n in Counter(map(fold, header)).items() if name and n > 1]:
        raise MiceError(f"{location}: two columns are named {quoted(twice)}. Rename one.")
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
    sample = list(islice(rows, SAMPLE_ROWS))
    add_keys(cells for _, cells in sample)
    for place, cells in chain(sample, rows):
        add_keys([cells])
        yield place, {keys[i]: cells[i] if i < len(cells) else "" for i in sorted(keys)}
