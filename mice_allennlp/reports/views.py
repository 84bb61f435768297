"""
Selecting records by their facets. A finding names its examples by a view, and the page's address
is one too, so a sentence's count and the list that it opens cannot differ.
"""

from bisect import insort
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from mice_allennlp.explanation import Explanation, probability
from mice_allennlp.reports.probes import was_refused
from mice_allennlp.reports.summary import marks, reader_opinion, size_name

# A facet's name, and the value to have, where `None` is any. Under `lines` are positions in the
# run instead, the clearest example first, as in "7,3,0-43".
View = Mapping[str, str | None]
_EXAMPLES = 3


def facets(record: Explanation, decision: str | None = None) -> dict[str, list[str]]:
    labels = {
        "predicted": record.original_label,
        "contrast": None if record.probe and not record.flipped else record.contrast_label,
        "gold": record.gold_label,
    }
    is_tested = record.expects and record.edited is not None
    single = {
        **{name: label and record.label_name(label) for name, label in labels.items()},
        "status": record.status,
        "verdict": record.verdict,
        "outcome": record.outcome,
        "probe": record.probe,
        "from": record.from_group,
        "group": record.group,
        "result": is_tested and ("fails" if record.fails else "passes"),
        "reader": reader_opinion(record),
        "decision": decision,
        "refused": was_refused(record) and "1",
        "size": record.minimality is not None and size_name(record.minimality),
    }
    several: dict[str, list[Any]] = {
        **{name: [value] for name, value in single.items()},
        **{name: ["1"] for name in marks(record)},
        "alternative": [each.get("verdict") for each in record.alternatives],
    }
    return {name: has for name, values in several.items() if (has := [*filter(None, values)])}


def address(view: View | None) -> str:
    """The end of the page's address."""
    chosen = {name: value for name, value in (view or {}).items() if value is not None}
    return "#" + urlencode(chosen, safe=",", errors="replace")


def rank(record: Explanation) -> float:
    """Failures lead a list, then a probe's largest unwanted shifts. No edit ends it."""
    if record.edited is None:
        return 2 if record.status == "error" else 3
    before, after = record.original_probs or {}, record.edited_probs or {}
    shifts = (abs(after[label] - before[label]) for label in after if record.expects == "stay")
    fails = record.fails or record.outcome in ("remains", "missed")
    return round((not fails) - max(shifts, default=0) / 2, 3)


def confidence(record: Explanation) -> float | None:
    """The contrast label's probability, and 1 more for a flip, so that every flip leads."""
    if record.contrast_label and record.edited_probs:
        return round(record.flipped + probability(record.contrast_label, record.edited_probs), 6)
    return None


class Examples:
    """How many records a view has, and the clearest few, each of another row."""

    def __init__(self, view: View) -> None:
        self._wanted = {name: value for name, value in view.items() if value is not None}
        spans = [each.split("-") for each in self._wanted.pop("lines", "").split(",") if each]
        ranges = reversed([*enumerate(range(int(x[0]), int(x[-1]) + 1) for x in spans)])
        # For each position that the view names, the first of its parts that does.
        self.places = {line: place for place, lines in ranges for line in lines}
        self._best: list[tuple[Any, int, Explanation]] = []
        self.count = 0

    def offer(self, position: int, record: Explanation, has: Mapping[str, list[str]]) -> None:
        place = self.places.get(position)
        is_wanted = all(value in has.get(name, ()) for name, value in self._wanted.items())
        if is_wanted and (place is not None or not self.places):
            self.count += 1
            clarity = place or 0, rank(record), not record.flipped, len(record.changes)
            insort(self._best, (clarity, position, record))
            first_of_row = {each[2].index: each for each in reversed(self._best)}
            self._best = sorted(first_of_row.values())[:_EXAMPLES]

    @property
    def records(self) -> dict[int, Explanation]:
        """By their positions in the run."""
        return {position: record for _, position, record in self._best}
