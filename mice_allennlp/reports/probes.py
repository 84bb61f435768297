"""What a model did under probes, for each group and direction."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec

from mice_allennlp.explanation import FORMAT_VERSION, Explanation
from mice_allennlp.findings.groups import Changes
from mice_allennlp.findings.probes import ProbeFinding
from mice_allennlp.reports.summary import NoResults

# With more pairs of groups than this, each group is counted as swapped in and as swapped out.
_MOST_PAIRS = 6
NO_MATCH = "the probe changes nothing here."

_Key = tuple[str | None, str | None]  # a group swapped out, and one swapped in


class ProbeFigures:
    """`totals` has all the changes of each probe, and `results` those of each direction."""

    def __init__(self, records: Iterable[Explanation]) -> None:
        self.refused, self.has_errors = NoResults("could not be probed"), False
        self.changed_rows: set[int] = set()
        probes: dict[tuple[str, str], dict[_Key | None, Changes]] = {}  # under `None`, them all
        pairs: dict[str, set[_Key]] = defaultdict(set)
        outputs: set[float] = set()
        for record in records:
            self.has_errors |= record.status == "error" and record.row_records is not None
            if record.probe is None or record.expects is None:
                continue
            own = probes.setdefault((record.probe, record.expects), defaultdict(Changes))
            if record.edited is not None:
                self.changed_rows.add(record.index)
                pairs[record.probe].add(pair := (record.from_group, record.group))
                for key in {None, pair, *_sides(pair)}:
                    own[key].add(record)
                outputs |= {
                    x for x in (record.original_value, record.edited_value) if x is not None
                }
            elif was_refused(record):
                self.refused.add(record)
        self.unmatched = [name for (name, _), own in probes.items() if not own]
        self.totals = [ProbeFinding.measured(*x, own[None]) for x, own in probes.items() if own]
        span = max(outputs) - min(outputs) if outputs else None
        self.results = [
            changes.group(name, *key, expects, span)
            for (name, expects), own in probes.items()
            for key in _directions(pairs[name])
            if (changes := own.get(key))
        ]
        self.results.sort(key=lambda r: (r.from_group or "", r.group or ""))
        self.results.sort(key=lambda r: (r.probe, -r.failure_rate, -abs(r.shift[1].mean)))

    def __bool__(self) -> bool:
        return bool(self.totals or self.unmatched or self.has_errors)

    @property
    def failure_rate(self) -> float | None:
        """The worst group's. There is none if a probe matched no row."""
        return None if self.unmatched else max((r.failure_rate for r in self.results), default=None)

    def to_dict(self) -> dict[str, Any]:
        """The contents of `probes.json`."""
        groups = msgspec.to_builtins(self.results)
        return {"format_version": FORMAT_VERSION, "groups": groups, "unmatched": self.unmatched}


def was_refused(record: Explanation) -> bool:
    """Whether a probe skipped a text that it might have changed."""
    is_skipped = record.probe is not None and record.edited is None
    return is_skipped and record.message != NO_MATCH and bool((record.original or "").strip())


def _directions(pairs: set[_Key]) -> set[_Key]:
    return {key for pair in pairs for key in _sides(pair)} if len(pairs) > _MOST_PAIRS else pairs


def _sides(pair: _Key) -> list[_Key]:
    old, new = pair
    return [(None, new), *([(old, None)] if old else [])]
