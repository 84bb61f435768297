"""What one kind of change does. Each row weighs the same, however many changes it has."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import inf
from typing import Any

import numpy as np
from msgspec import Struct

from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.cues import is_of_a_cue
from mice_allennlp.findings.finding import EXAMPLES, LIMITS
from mice_allennlp.findings.intervals import share_interval, shift_interval

_FEWEST_ROWS = 5
OUTPUT = "the output"


class Estimate(Struct, frozen=True):
    """With no interval, `low` and `high` are `None`."""

    mean: float
    low: Any = None
    high: Any = None

    def is_beyond(self, low: float, high: float = inf) -> bool:
        """Whether the whole interval lies under `low` or over `high`."""
        return self.low is not None and (self.high < low or self.low > high)


class Changed(Struct):
    index: int
    edited: str | None


class Group(Struct, kw_only=True):
    """An entry of `probes.json`. A group of `None` is any."""

    probe: str
    from_group: str | None
    group: str | None
    expects: str
    swaps: bool
    rows: int
    changes: int
    flip_rate: Estimate
    shifts: dict[str, Estimate]
    worst: list[Changed]
    failure_rate: float
    is_finding: bool = False

    @property
    def shift(self) -> tuple[str, Estimate]:
        """The label that moved most; of two that moved alike, the one that gained."""
        return max(self.shifts.items(), key=lambda e: (round(abs(e[1].mean), 6), e[1].mean))


class Changes:
    """Adds up records one at a time, since a probe's need not fit in memory."""

    def __init__(self, records: Iterable[Explanation] = ()) -> None:
        self.rows: Counter[int] = Counter()  # with the number of their changes
        self.flips: Counter[int] = Counter()
        self.swaps = False
        self._shifts: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        self._worst: dict[int, tuple[tuple[bool, float], str | None]] = {}  # one a row
        for record in records:
            self.add(record)

    def add(self, record: Explanation) -> None:
        row, shifts = record.index, _shifts(record)
        self.rows[row] += 1
        self.flips[row] += record.flipped
        self.swaps |= record.from_group is not None and not is_of_a_cue(record.probe)
        for name, shift in shifts.items():
            self._shifts[name][row] += shift
        moved = max(map(abs, shifts.values()))
        badness = record.fails, moved if record.expects == "stay" else -moved
        if row not in self._worst or badness > self._worst[row][0]:
            self._worst[row] = badness, record.edited
            self._worst = dict(heapq.nlargest(EXAMPLES, self._worst.items(), lambda e: e[1][0]))

    def flip_rate(self) -> Estimate:
        mean = float(self._by_row(self.flips).mean())
        return Estimate(mean, *share_interval(mean, len(self.rows)))

    def group(
        self, probe: str, old: str | None, new: str | None, expects: str, span: float | None
    ) -> Group:
        """A probability moves by 1 at most. `span` is the range of a model's one output."""
        rate, has_enough = self.flip_rate(), len(self.rows) >= _FEWEST_ROWS
        is_bounded = span is None or (span > 0 and has_enough)
        columns = {name: self._by_row(sums) for name, sums in self._shifts.items()}
        found = Group(
            probe=probe,
            from_group=old,
            group=new,
            expects=expects,
            swaps=self.swaps,
            rows=len(self.rows),
            changes=self.rows.total(),
            flip_rate=rate,
            shifts={
                name: Estimate(float(x.mean()), *shift_interval(x, span or 1) if is_bounded else ())
                for name, x in columns.items()
            },
            worst=[Changed(row, text) for row, (_, text) in self._worst.items()],
            failure_rate=rate.mean if expects == "stay" else 1 - rate.mean,
        )
        limit = LIMITS[expects]
        moves = any(each.is_beyond(-limit, limit) for each in (rate, found.shift[1]))
        found.is_finding = has_enough and (moves if expects == "stay" else rate.is_beyond(limit))
        return found

    def _by_row(self, sums: Any) -> np.ndarray:
        return np.array([sums[row] / count for row, count in self.rows.items()])


def _shifts(record: Explanation) -> dict[str, float]:
    before, after = record.original_probs or {}, record.edited_probs or {}
    if record.original_value is not None and record.edited_value is not None:
        return {OUTPUT: record.edited_value - record.original_value}
    if record.options:  # An option's index means something else in each row.
        label = str(record.original_label)
        return {"the predicted option": after[label] - before[label]}
    return {label: after[label] - before[label] for label in before}
