"""What a model did under probes, for each group and direction."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

import numpy as np

from mice_allennlp.explanation import FORMAT_VERSION, Explanation
from mice_allennlp.findings.intervals import share_interval, shift_interval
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


class Estimate(NamedTuple):
    """With no interval, `low` and `high` are `None`."""

    mean: float
    low: Any = None
    high: Any = None

    def is_beyond(self, low: float = -inf, high: float = inf) -> bool:
        """Whether the whole interval lies under `low` or over `high`."""
        return self.low is not None and (self.high < low or self.low > high)


class Group:
    """
    Changes of one probe, where a group of `None` is any. Each row weighs the same in an estimate,
    however many changes it has.
    """

    def __init__(self, probe: str, old: str | None, new: str | None, expects: str) -> None:
        self.probe, self.from_group, self.group, self.expects = probe, old, new, expects
        self.rows: Counter[int] = Counter()  # with the number of their changes
        self.failures, self.swaps = 0, False
        self.output_range: float | None = None  # of a model with one output, over the whole run
        # For each row, the sum of each label's shifts, and under `None` the number of flips.
        self._sums: dict[str | None, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        self._worst: dict[int, tuple[tuple[bool, float], str | None]] = {}  # one a row

    def add(self, record: Explanation) -> None:
        row, shifts = record.index, _shifts(record)
        self.rows[row] += 1
        self.failures += record.fails
        self.swaps |= record.from_group is not None and record.probe != CUE
        for name, value in ((None, record.flipped), *shifts.items()):
            self._sums[name][row] += value
        moved = max(map(abs, shifts.values()))
        badness = record.fails, moved if record.expects == "stay" else -moved
        if row not in self._worst or badness > self._worst[row][0]:
            self._worst[row] = badness, record.edited
            self._worst = dict(heapq.nlargest(_WORST, self._worst.items(), lambda e: e[1][0]))

    def _by_row(self, name: str | None) -> np.ndarray:
        return np.array([self._sums[name][row] / count for row, count in self.rows.items()])

    @cached_property
    def flip_rate(self) -> Estimate:
        mean = float(self._by_row(None).mean())
        return Estimate(mean, *share_interval(mean, len(self.rows)))

    @cached_property
    def shifts(self) -> dict[str, Estimate]:
        """A probability moves by 1 at most. An output's limit is known only from the rows."""
        most = self.output_range
        is_known = most is None or (most > 0 and len(self.rows) >= FEWEST_ROWS)
        columns = {name: self._by_row(name) for name in self._sums if name is not None}
        return {
            name: Estimate(float(each.mean()), *shift_interval(each, most or 1) if is_known else ())
            for name, each in columns.items()
        }

    @property
    def failure_rate(self) -> float:
        return self.flip_rate.mean if self.expects == "stay" else 1 - self.flip_rate.mean

    @property
    def shift(self) -> tuple[str, Estimate]:
        """The label that moved most; of two that moved alike, the one that gained."""
        return max(self.shifts.items(), key=lambda e: (round(abs(e[1].mean), 6), e[1].mean))

    @property
    def is_finding(self) -> bool:
        if len(self.rows) < FEWEST_ROWS:
            return False
        if self.expects == "move":
            return self.flip_rate.is_beyond(low=0.5)
        effects = self.flip_rate, self.shift[1]
        return any(each.is_beyond(-LEAST_EFFECT, LEAST_EFFECT) for each in effects)

    def to_dict(self) -> dict[str, Any]:
        return {
            **{key: getattr(self, key) for key in ("probe", "from_group", "group", "expects")},
            "rows": len(self.rows),
            "changes": self.rows.total(),
            "flip_rate": self.flip_rate._asdict(),
            "shifts": {label: each._asdict() for label, each in self.shifts.items()},
            "worst": [{"index": row, "edited": text} for row, (_, text) in self._worst.items()],
            "failure_rate": self.failure_rate,
            "is_finding": self.is_finding,
        }


class ProbeFigures:
    """`totals` has all the changes of each probe, and `results` those of each direction."""

    def __init__(self, records: Iterable[Explanation]) -> None:
        groups: dict[_Key, Group] = {}
        pairs: dict[str, set[_Key]] = defaultdict(set)
        self.refused, self.has_errors = NoResults("could not be probed"), False
        self.totals: dict[str, Group] = {}
        outputs: set[float] = set()
        for record in records:
            self.has_errors |= record.status == "error" and record.row_records is not None
            if (name := record.probe) is None or record.expects is None:
                continue
            total = self.totals.setdefault(name, Group(name, None, None, record.expects))
            if record.edited is not None:
                total.add(record)
                pairs[name].add(pair := (name, record.from_group, record.group))
                for key in {pair, *_sides(pair)}:
                    groups.setdefault(key, Group(*key, record.expects)).add(record)
                if record.original_value is not None and record.edited_value is not None:
                    outputs |= {record.original_value, record.edited_value}
            elif was_refused(record):
                self.refused.add(record)
        self.unmatched = [name for name, total in self.totals.items() if not total.rows]
        self.results: list[Group] = []
        for known in pairs.values():
            sides = {key for pair in known for key in _sides(pair)}
            self.results += [groups[key] for key in (sides if len(known) > _MOST_PAIRS else known)]
        for group in self.results if outputs else ():
            group.output_range = max(outputs) - min(outputs)
        self.results.sort(key=lambda r: (r.from_group or "", r.group or ""))
        self.results.sort(key=lambda r: (r.probe, -r.failure_rate, -abs(r.shift[1].mean)))

    def __bool__(self) -> bool:
        return bool(self.totals or self.has_errors)

    @property
    def failure_rate(self) -> float | None:
        """The worst group's. There is none if a probe matched no row."""
        return None if self.unmatched else max((r.failure_rate for r in self.results), default=None)

    def to_dict(self) -> dict[str, Any]:
        """The contents of `probes.json`."""
        groups = [each.to_dict() for each in self.results]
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
