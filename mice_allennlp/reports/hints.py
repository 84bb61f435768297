"""The words that a search's flips took out. No other row has tested them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import log

from mice_allennlp.explanation import Explanation
from mice_allennlp.reports.artifacts import changed_words, counted_words

# A cause needs each of its words, so one with no more than this points at each of them. Of two
# words that a rewrite changes, one may only have come along, and may even speak the other way.
_FEW_WORDS = 2
# The log-likelihood ratio that chance passes once in a hundred times.
_BEYOND_CHANCE = 3.3


@dataclass
class Hint:
    """`label` is the one that was lost with the word; for multiple choice, `None`."""

    word: str
    label: str | None
    times: int = 0
    rows: set[int] = field(default_factory=set)
    fixed: set[int] = field(default_factory=set)
    verdicts: Counter[str | None] = field(default_factory=Counter)
    stood_alone: bool = False

    @property
    def kind(self) -> str | None:
        """By the verdict of most of its flips."""
        kinds = {"brittle": "shortcut", "meaningful": "reason"}
        most = (v for v in kinds if self.verdicts[v] > self.verdicts.total() / 2)
        return kinds.get(next(most, ""))


def removed_words(record: Explanation) -> Counter[str]:
    """Those of a search's flip that reads well, unless it put them back elsewhere."""
    if not record.flipped or record.probe or record.first_model or record.verdict == "garbled":
        return Counter()
    changes = changed_words(record)
    return Counter(changes.removed) - Counter(changes.inserted)


def hints(records: Iterable[Explanation]) -> list[Hint]:
    """Possible shortcuts and words behind errors come first, and then those of the most rows."""
    seen: Counter[str] = Counter()
    found: dict[tuple[str, str | None], Hint] = {}
    removals: dict[str | None, int] = defaultdict(int)
    for record in records:
        seen.update(counted_words(record.original or ""))
        label = None if record.options else record.original_label
        removed = removed_words(record)
        removals[label] += removed.total()
        for word, times in removed.items():
            hint = found.setdefault((word, label), Hint(word, label))
            hint.times += times
            hint.rows.add(record.index)
            hint.verdicts[record.verdict] += 1
            hint.stood_alone |= len(removed) <= (_FEW_WORDS if record.evidence else 1)
            if record.is_mistake and record.contrast_label == record.gold_label:
                hint.fixed.add(record.index)
    words = seen.total()

    def surprise(hint: Hint) -> float:
        expected = min(hint.times, removals[hint.label] * seen[hint.word] / words)
        return hint.times * log(hint.times / expected) - hint.times + expected

    kept = (
        hint
        for hint in found.values()
        if hint.stood_alone or (len(hint.rows) > 1 and surprise(hint) > _BEYOND_CHANCE)
    )
    return sorted(
        kept, key=lambda h: (h.kind != "shortcut" and not h.fixed, -len(h.rows), -surprise(h))
    )
