"""What a second model made of the first one's edits."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from mice_allennlp.explanation import FORMAT_VERSION, Explanation

_OUTCOMES = (
    *("fixed", "remains", "new_failure", "passes"),
    *("missed", "kept", "stopped_flipping", "still_flips"),
)
# Each bad outcome, with the good one that it is a share of.
_RATES = {"remains": "fixed", "missed": "kept", "new_failure": "passes"}


class Comparison:
    def __init__(self, records: Iterable[Explanation]) -> None:
        self.rows: dict[str, list[Any]] = defaultdict(list)  # the row behind each count
        self.differ: dict[int, Any] = {}
        self.compared: set[int] = set()
        self.was_searched = False
        for record in records:
            if record.first_model and record.original_probs:
                self.compared.add(record.index)
                self.was_searched |= record.probe is None
                if record.first_model["differs"]:
                    self.differ[record.index] = record.name
                if record.outcome and (record.expects or not record.probe):
                    self.rows[record.outcome].append(record.name)

    def __bool__(self) -> bool:
        return bool(self.compared)

    @property
    def failure_rate(self) -> float | None:
        """The worst of three shares: faults that remain, edits missed, and new failures."""
        pairs = [(len(self.rows[bad]), len(self.rows[good])) for bad, good in _RATES.items()]
        return max((bad / (bad + good) for bad, good in pairs if bad + good), default=None)

    def to_dict(self) -> dict[str, Any]:
        """The contents of `comparison.json`, but for the failure rate."""
        return {
            "format_version": FORMAT_VERSION,
            "outcomes": {outcome: self.rows[outcome] for outcome in _OUTCOMES},
            "differ_on_the_original": list(self.differ.values()),
        }
