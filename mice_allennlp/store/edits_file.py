"""`edits.jsonl`: written row by row, and put right after any kind of interruption."""

import json
import os
from array import array
from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import replacing
from mice_allennlp.messages.errors import MiceError, at, describe
from mice_allennlp.store.migrations import migrated_record


class EditsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.cut_short = False

    def __iter__(self) -> Iterator[Explanation]:
        """The records. Half a last line, as a run in progress may have, sets `cut_short`."""
        for number, _, line, record in self._lines():
            if isinstance(record, Explanation):
                yield record
            elif line.endswith(b"\n"):
                raise MiceError(
                    f"{self.path}, line {number}: not a record of a run ({describe(record)}). "
                    "Run the command that made this folder again: it redoes that row."
                )
            else:
                self.cut_short = True

    def readable(self) -> Iterator[Explanation]:
        """The records, passing over damaged lines."""
        return (each for *_, each in self._lines() if isinstance(each, Explanation))

    def append(self, records: list[Explanation]) -> None:
        with self.path.open("ab") as file:
            file.write("".join(record.to_json() + "\n" for record in records).encode())
            file.flush()
            os.fsync(file.fileno())

    def tidy(self, all_labels: bool, keep_errors: bool) -> np.ndarray:
        """
        Sorts the lines by row, and drops those of unfinished rows. `all_labels` means that a row
        needs a line for each other label. Returns the positions of the rows that are left.
        """
        kept = array("q")  # position, start and end of each row: memory stays flat
        records = ((n, a, line, r) for n, a, line, r in self._lines() if isinstance(r, Explanation))
        for index, group in groupby(records, lambda each: each[3].index):
            _, starts, lines, found = zip(*group, strict=True)
            start, end = starts[0], starts[-1] + len(lines[-1])
            is_whole = lines[-1].endswith(b"\n") and end - start == sum(map(len, lines))
            if is_whole and _finished(found, all_labels, keep_errors):
                kept.extend((index, start, end))
        rows = np.array(kept, dtype=np.int64).reshape(-1, 3)
        rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
        self._keep_only(rows[:, 1], rows[:, 2])
        return rows[:, 0]

    def drop(self, rows: Container[int]) -> None:
        """Removes the lines of these rows, and any that are damaged."""
        kept = array("q")
        for _, start, line, record in self._lines():
            if isinstance(record, Explanation) and record.index not in rows:
                kept.extend((start, start + len(line)))
        self._keep_only(*np.array(kept, dtype=np.int64).reshape(-1, 2).T)

    def _keep_only(self, starts: np.ndarray, ends: np.ndarray) -> None:
        if not self.path.exists():
            return
        edges = np.concatenate([[0], ends])
        if np.array_equal(starts, edges[:-1]):  # Cutting the end off needs no room on the disk.
            os.truncate(self.path, edges[-1])
            return
        with (
            replacing(self.path) as partial,
            partial.open("wb") as new,
            self.path.open("rb") as old,
        ):
            for start, end in zip(starts, ends, strict=True):
                old.seek(start)
                new.write(old.read(end - start))

    def _lines(self) -> Iterator[tuple[int, int, bytes, Explanation | Exception]]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            end = 0
            for number, line in enumerate(file, 1):
                start, end = end, end + len(line)
                if not line.strip():
                    continue
                record: Explanation | Exception
                try:
                    with at(f"{self.path}, line {number}"):
                        record = Explanation.from_dict(migrated_record(json.loads(line)))
                except (ValueError, KeyError, TypeError, AttributeError) as error:
                    record = error
                yield number, start, line, record


def _finished(records: Iterable[Explanation], all_labels: bool, keep_errors: bool) -> bool:
    first, *others = records
    if first.status == "error":
        return keep_errors
    if first.row_records:
        return len(others) + 1 == first.row_records
    if all_labels and first.contrast_label is not None:
        return len(others) + (1 if first.thresholds else 2) == len(first.original_probs or ())
    return True
