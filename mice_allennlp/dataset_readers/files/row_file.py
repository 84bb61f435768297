"""A user's file, as the reader of each format gets it."""

import gzip
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from mice_allennlp.messages.errors import MiceError

MAX_ROW_CHARACTERS = 100_000_000
# What a table or JSON has around it when it is copied from Markdown.
FENCE = re.compile(r"\s*```\w*\s*")

Rows = Iterator[tuple[str, dict[str, Any]]]  # each with its place, such as "line 12"
Cells = Iterator[tuple[str, list[str]]]  # the same, before the columns have names


@dataclass(frozen=True)
class RowFile:
    location: str  # as the user gave it
    path: Path
    encoding: str
    names: set[str]  # that its columns may have, folded

    def open(self, mode: str = "rb", **options: Any) -> IO[Any]:
        opener: Any = gzip.open if self.location.lower().endswith(".gz") else open
        return opener(self.path, mode, **options)

    def text(self, newline: str | None = "") -> IO[str]:
        return self.open("rt", encoding=self.encoding, newline=newline)

    def lines(self) -> Iterator[str]:
        """From the start, with their ends."""
        with self.text() as file:
            read = partial(file.readline, MAX_ROW_CHARACTERS + 1)
            for number, line in enumerate(iter(read, ""), 1):
                self.check_length(f"line {number}", len(line))
                yield line

    def check_length(self, place: str, characters: int) -> None:
        if characters > MAX_ROW_CHARACTERS:
            limit = f"it has more than {MAX_ROW_CHARACTERS:,} characters, which is the limit"
            raise self.error(place, f"{limit}. Write one row a line.")

    def error(self, place: str, message: str) -> MiceError:
        """With no `place`, it is about the whole file."""
        return MiceError(f"{self.location}{', ' * bool(place)}{place}: {message}")
