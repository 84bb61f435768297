"""What a run shows while it works."""

import sys
import time
from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import TypeVar

from rich.text import Text
from tqdm.auto import tqdm

from mice_allennlp.explanation import Explanation
from mice_allennlp.text.diffs import console, printable

Item = TypeVar("Item")

_SHOWN_EDITS = 100
_SHOWN_SKIPS = 3
_SECONDS_BETWEEN_LINES = 30


class Progress:
    """A bar, with the first edits printed above it as they arrive. A log gets plain lines."""

    def __init__(self, total: int, done: int = 0, step: str = "Rows done") -> None:
        self._bar = tqdm(desc=step, total=total, initial=done, leave=False, unit="", disable=None)
        self._step, self._total, self._done, self._logged = step, total, done, time.monotonic()
        self._shown = self._skipped = 0

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *error: object) -> None:
        self._bar.close()

    def show(self, records: list[Explanation]) -> None:
        """Counts one more item as done."""
        for record in records:
            self._skipped += record.status == "skipped"
            if record.status == "skipped" and self._skipped > _SHOWN_SKIPS:
                continue  # They can be most rows, and would bury the edits.
            self._shown += 1
            if self._shown > _SHOWN_EDITS + 1:
                break
            line = Text.assemble((printable(f"[{record.name}] "), "cyan"), record.__rich__(), "\n")
            with tqdm.external_write_mode():
                console().print(
                    "The other edits go to the report only.\n"
                    if self._shown > _SHOWN_EDITS
                    else line
                )
        self._bar.update()
        self._done += 1
        if self._bar.disable and time.monotonic() > self._logged + _SECONDS_BETWEEN_LINES:
            of_all = f" of {self._total:,}" if self._total else ""  # A stream has no length.
            print(f"{self._step}: {self._done:,}{of_all}.", file=sys.stderr)
            self._logged = time.monotonic()


def tracked(step: str, items: Iterable[Item]) -> Iterator[Item]:
    with Progress(length_hint(items), step=step) as progress:
        for item in items:
            yield item
            progress.show([])
