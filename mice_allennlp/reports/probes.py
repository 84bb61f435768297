"""What a model did under probes, for each group and direction."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np

from mice_allennlp.explanation import FORMAT_VERSION, Explanation
from mice_allennlp.reports.intervals import share_interval, shift_interval
from mice_allennlp.reports.no_results import NoResults

# A finding needs this many rows, and an effect whose whole interval is beyond this.
FEWEST_ROWS, LEAST_EFFECT = 5, 0.05
# With more pairs of groups than this, each group is counted as swapped in and as swapped out.
_MOST_PAIRS = 6
_WORST = 3
# The probe that takes a cue out and puts it in. Its `from_group` is the cue.
CUE = "cue"
NO_MATCH = "the probe changes nothing here."

_Key = tuple[str, str | None, str | None]  # a probe, a group swapped out, and one swapped in


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float | None = None
    high: float | None = None

    def is_beyond(self, low: float = -inf, high: float = inf) -> bool:
        """Whether the whole interval lies under `low` or over `high`."""
        if self.low is None or self.high is None:
            return False
        return self.high < low or self.low > high


@dataclass(frozen=True)
class GroupResult:
    """Each row weighs the same, however many changes it has. A group of `None` is any."""

    probe: str
    from_group: str | None
    group: str | None
    expects: str
    rows: int
    changes: int
    flip_rate: Estimate
    shifts: dict[str, Estimate]
    worst: list[tuple[int, Explanation]]  # with their positions among the records

    @property
    def swaps(self) -> bool:
        return self.worst[0][1].from_group is not None

    @property
    def failure_rate(self) -> float:
        return self.flip_rate.mean if self.expects == "stay" else 1 - self.flip_rate.mean

    @property
    def shift(self) -> tuple[str, Estimate]:
        """The label that moved most; of two that moved alike, the one that gained."""
        return max(
            self.shifts.items(), key=lambda each: (round(abs(each[1].mean), 6), each[1].mean)
        )

    @property
    def is_finding(self) -> bool:
        if self.rows < FEWEST_ROWS:
            return False
        if self.expects == "move":
            return self.flip_rate.is_beyond(low=0.5)
        effects = self.flip_rate, self.shift[1]
        return any(each.is_beyond(-LEAST_EFFECT, LEAST_EFFECT) for each in effects)


@dataclass
class ProbeTotal:
    """All the changes that one probe made."""

    expects: str
    swaps: bool = False
    changes: int = 0
    failures: int = 0
    rows: set[int] = field(default_factory=set)

    def add(self, record: Explanation) -> None:
        self.swaps |= record.from_group is not None and record.probe != CUE
        self.changes += 1
        self.failures += record.fails
        self.rows.add(record.index)

    @property
    def failure_share(self) -> float:
        return self.failures / self.changes if self.changes else -1


class _Tally:
    """For each row, the sum of each label's shifts, and under `None` the number of flips."""

    def __init__(self) -> None:
        self.rows: dict[int, dict[str | None, float]] = defaultdict(lambda: defaultdict(float))
        self.changes: Counter[int] = Counter()
        self.worst: list[tuple[tuple[bool, float], int, Explanation]] = []

    def add(self, position: int, record: Explanation, shifts: dict[str, float]) -> None:
        sums = self.rows[record.index]
        for name, value in ((None, record.flipped), *shifts.items()):
            sums[name] += value
        self.changes[record.index] += 1
        moved = max(map(abs, shifts.values()))
        badness = record.fails, moved if record.expects == "stay" else -moved
        # One example a row, so that they show different things.
        rivals = [each for each in self.worst if each[2].index == record.index]
        if not rivals or badness > rivals[0][0]:
            others = [each for each in self.worst if each[2].index != record.index]
            self.worst = heapq.nlargest(
                _WORST, [*others, (badness, position, record)], lambda e: e[0]
            )

    def result(self, key: _Key, output_range: float | None) -> GroupResult:
        """`output_range` is that of a model with one output, over the whole run."""
        names = list(dict.fromkeys(name for row in self.rows.values() for name in row))
        table = np.array(
            [[row[name] / self.changes[i] for name in names] for i, row in self.rows.items()]
        )
        flip_rate = float(table[:, 0].mean())
        return GroupResult(
            *key,
            expects=str(self.worst[0][2].expects),
            rows=len(self.rows),
            changes=self.changes.total(),
            flip_rate=Estimate(flip_rate, *share_interval(flip_rate, len(table))),
            shifts={
                str(name): _mean_shift(column, output_range)
                for name, column in zip(names[1:], table.T[1:], strict=True)
            },
            worst=[each[1:] for each in self.worst],
        )


def _mean_shift(shifts: np.ndarray, output_range: float | None) -> Estimate:
    """A probability moves by 1 at most. An output's limit is known only from the rows."""
    mean = float(shifts.mean())
    if output_range is not None and (len(shifts) < FEWEST_ROWS or not output_range):
        return Estimate(mean)
    return Estimate(mean, *shift_interval(shifts, output_range or 1.0))


class ProbeFigures:
    def __init__(self, records: Iterable[Explanation]) -> None:
        tallies: dict[_Key, _Tally] = defaultdict(_Tally)
        pairs: dict[str, set[_Key]] = {}
        self.refused, self._has_errors = NoResults("could not be probed"), False
        self.totals: dict[str, ProbeTotal] = {}
        least, most = inf, -inf
        for position, record in enumerate(records):
            self._has_errors |= record.status == "error" and record.row_records is not None
            if record.probe is None or record.expects is None:
                continue
            known = pairs.setdefault(record.probe, set())
            total = self.totals.setdefault(record.probe, ProbeTotal(record.expects))
            if record.edited is not None:
                total.add(record)
                known.add(pair := (record.probe, record.from_group, record.group))
                for key in {pair, *_sides(pair)}:
                    tallies[key].add(position, record, _shifts(record))
                if record.original_value is not None and record.edited_value is not None:
                    values = record.original_value, record.edited_value
                    least, most = min(least, *values), max(most, *values)
            elif was_refused(record):
                self.refused.add(record)
        self.unmatched = [name for name, known in pairs.items() if not known]
        shown = [
            key
            for known in pairs.values()
            for key in (
                known if len(known) <= _MOST_PAIRS else {k for pair in known for k in _sides(pair)}
            )
        ]
        self.results = sorted(
            (tallies[key].result(key, most - least if most >= least else None) for key in shown),
            key=lambda r: (
                r.probe,
                -r.failure_rate,
                -abs(r.shift[1].mean),
                r.from_group or "",
                r.group or "",
            ),
        )

    def __bool__(self) -> bool:
        return bool(self.results or self.unmatched or self._has_errors)

    @property
    def rows(self) -> set[int]:
        """Those that some probe changed."""
        return {row for total in self.totals.values() for row in total.rows}

    @property
    def has_gaps(self) -> bool:
        return self._has_errors or bool(self.refused)

    @property
    def findings(self) -> list[GroupResult]:
        found = (result for result in self.results if result.is_finding)
        return sorted(found, key=lambda r: -max(r.failure_rate, abs(r.shift[1].mean)))

    @property
    def failure_rate(self) -> float | None:
        """The worst group's. There is none if a probe matched no row."""
        return None if self.unmatched else max((r.failure_rate for r in self.results), default=None)

    def to_dict(self) -> dict[str, Any]:
        """The contents of `probes.json`."""
        groups = [
            {
                **vars(result),
                "flip_rate": vars(result.flip_rate),
                "failure_rate": result.failure_rate,
                "shifts": {label: vars(each) for label, each in result.shifts.items()},
                "is_finding": result.is_finding,
                "worst": [{"index": r.index, "edited": r.edited} for _, r in result.worst],
            }
            for result in self.results
        ]
        return {"format_version": FORMAT_VERSION, "groups": groups, "unmatched": self.unmatched}


def was_refused(record: Explanation) -> bool:
    """Whether a probe skipped a text that it might have changed."""
    is_skipped = record.probe is not None and record.edited is None
    return is_skipped and record.message != NO_MATCH and bool((record.original or "").strip())


def _sides(pair: _Key) -> list[_Key]:
    probe, old, new = pair
    return [(probe, None, new), *([(probe, old, None)] if old else [])]


def _shifts(record: Explanation) -> dict[str, float]:
    before, after = record.original_probs or {}, record.edited_probs or {}
    if record.original_value is not None and record.edited_value is not None:
        return {"the output": record.edited_value - record.original_value}
    if record.options:  # An option's index means something else in each row.
        label = str(record.original_label)
        return {"the predicted option": after[label] - before[label]}
    return {label: after[label] - before[label] for label in before}
