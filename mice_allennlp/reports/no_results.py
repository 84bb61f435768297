"""Why rows have no result."""

from collections import Counter
from typing import Any

from mice_allennlp.explanation import Explanation

_SHOWN = 3


class NoResults:
    """The first few messages, each with its rows. `fate` is what became of those."""

    def __init__(self, fate: str) -> None:
        self._fate = fate
        self._rows: set[int] = set()
        self._counts: Counter[str | None] = Counter()
        self._first: dict[str | None, Any] = {}

    def add(self, record: Explanation) -> None:
        if record.index in self._rows:
            return
        self._rows.add(record.index)
        if record.message in self._counts or len(self._counts) < _SHOWN:
            self._counts[record.message] += 1
            self._first.setdefault(record.message, record.name)

    def __len__(self) -> int:
        return len(self._rows)

    def lines(self) -> list[str]:
        """Such as `Row 4 and 2 more failed: ValueError: too long.`"""
        lines = [
            f"Row {self._first[message]}{f' and {count - 1:,} more' * (count > 1)} {self._fate}: "
            f"{str(message).removesuffix('.')}."
            for message, count in self._counts.items()
        ]
        if others := len(self) - self._counts.total():
            lines.append(f"{others:,} more {self._fate} for other causes, which edits.jsonl gives.")
        return lines
