"""Telling a quoted cell of several lines from rows that merely open and end with a quote."""

import csv
from collections.abc import Iterator


def merged_lines(lines: Iterator[str], delimiter: str, header: int, spaced: bool) -> range | None:
    """
    The first lines that a pair of quotes would join although they are whole rows by themselves,
    in a file that shows no sign of quoting its cells. `header` is the header's index among the
    rows. Raises a `csv.Error` at a quote that is out of place.
    """
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(noted(), delimiter=delimiter, strict=True, skipinitialspace=spaced)
    found, quotes_cells, width = None, False, 0
    for index, cells in enumerate(reader):
        if index == header:
            width, quotes_cells = len(cells), taken[0].startswith('"')
        elif index > header and not quotes_cells and '"' in taken[0]:
            if len(taken) > 1 and _are_rows(taken, cells, delimiter, width, spaced):
                found = found or range(reader.line_num - len(taken) + 1, reader.line_num + 1)
            else:
                quotes_cells = width == 1 and (len(taken) > 1 or delimiter in cells[0])
            quotes_cells |= _is_escaped(taken, cells)
        taken.clear()
    return None if quotes_cells else found


def _are_rows(lines: list[str], cells: list[str], delimiter: str, width: int, spaced: bool) -> bool:
    if any(line.count(delimiter) != width - 1 for line in (lines[0], lines[-1])):
        return False
    if delimiter == "\t":
        return True
    # Quoting is the rule in a CSV, so any sign of prose will do: a comma and a space, a paragraph.
    if width == 1:
        return len(lines) > 2 and all(line.strip() and delimiter not in line for line in lines)
    broken = [cell for cell in cells if "\n" in cell or "\r" in cell]
    return spaced or not any(f"{delimiter} " in cell for cell in broken)


def _is_escaped(lines: list[str], cells: list[str]) -> bool:
    """A program doubles a quote in a cell. It may end rows with CRLF, and their lines with LF."""
    raw = "".join(lines)
    doubled = any('"' in cell and '"{}"'.format(cell.replace('"', '""')) in raw for cell in cells)
    return doubled or (lines[-1].endswith("\r\n") and not lines[0].endswith("\r\n"))
