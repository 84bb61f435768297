"""What a second model made of the first one's edits and rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from mice_allennlp.explanation import FORMAT_VERSION, Explanation
from mice_allennlp.findings.performance import Performance

_OUTCOMES = (
    *("fixed", "remains", "new_failure", "passes"),
    *("missed", "kept", "stopped_flipping", "still_flips"),
)
# Each bad outcome, with the good one that it is a share of.
_RATES = {"remains": "fixed", "missed": "kept", "new_failure": "passes"}


class Comparison(Struct):
    """`outcomes` has the row behind each edit, and `rows` is how many were compared."""

    outcomes: dict[str, list[Any]]
    differ: list[Any]
    rows: int
    was_searched: bool

    @classmethod
    def of(cls, records: Iterable[Explanation]) -> "Comparison":
        outcomes: dict[str, list[Any]] = {name: [] for name in _OUTCOMES}
        differ, rows, was_searched = {}, set(), False
        for record in records:
            if record.first_model and record.original_probs:
                rows.add(record.index)
                was_searched |= record.probe is None
                if record.first_model["differs"]:
                    differ[record.index] = record.name
                if record.outcome:
                    outcomes[record.outcome].append(record.name)
        return cls(outcomes, list(differ.values()), len(rows), was_searched)

    def __bool__(self) -> bool:
        return self.rows > 0

    @property
    def failure_rate(self) -> float | None:
        """The worst of three shares: faults that remain, edits missed, and new failures."""
        pairs = [(len(self.outcomes[x]), len(self.outcomes[good])) for x, good in _RATES.items()]
        return max((bad / (bad + good) for bad, good in pairs if bad + good), default=None)

    def to_dict(self) -> dict[str, Any]:
        """The contents of `comparison.json`, but for the failure rate."""
        return {
            "format_version": FORMAT_VERSION,
            "outcomes": self.outcomes,
            "differ_on_the_original": self.differ,
        }


class Replayed(Struct, kw_only=True):
    """What a comparison knows beyond its records. `run.json` holds it among its other facts."""

    models: list[str | None] = msgspec.field(default_factory=lambda: [None, None])
    performance: Performance | None = None
    unmeasured_because: str | None = None
    # Of an audit: why no check can pass on it, and what the check needs of its findings.
    lacking: str | None = None
    has_same_scores: bool = False
    lead_left: float | None = None
    advice: str | None = None

    @classmethod
    def among(cls, facts: Mapping[str, Any]) -> "Replayed":
        return msgspec.convert(facts, cls)
