"""The lines of a text file."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from mice_allennlp.messages.errors import MiceError

MAX_LINE_CHARACTERS = 100_000_000
# What a table or JSON has around it when it is copied from Markdown.
FENCE = re.compile(r"\s*```\w*\s*")

Rows = Iterator[tuple[str, dict[str, Any]]]  # each with its place, such as "line 12"
Cells = Iterator[tuple[str, list[str]]]  # the same, before the columns have names


def all_lines(file: IO[str], location: str) -> Iterator[str]:
    """From the start, with their ends."""
    file.seek(0)
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise MiceError(
                f"{location}, line {number}: it has more than {MAX_LINE_CHARACTERS:,} characters, "
                "which is the limit. Write one row a line."
            )
        if number == 1 and "\0" in line[:2]:
            raise UnicodeError("it starts with a NUL, as UTF-16 does")
        yield line


def filled_lines(file: IO[str], location: str) -> Iterator[tuple[int, str]]:
    """Numbered, without their ends, and without blank lines and Markdown fences."""
    for number, line in enumerate(all_lines(file, location), 1):
        if line.strip() and not FENCE.fullmatch(line):
            yield number, line.rstrip("\r\n")
