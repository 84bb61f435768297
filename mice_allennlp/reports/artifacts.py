"""Section 4.2 of the paper: the words that small edits remove and insert more than chance would."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import inf
from typing import Any, NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from mice_allennlp.explanation import FORMAT_VERSION, Explanation
from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text.words import without_layout

# A rating such as 4/10 or 7.5/10 is one word, and so is a row of stars.
_WORD = regex.compile(r"\d+(?:[.,]\d+)?/\d+|\*+|\w+(?:['’]\w+)*|\X(?<!\s)")
# A ratio that rests on fewer edits than this is marked.
_FEW_EDITS = 5
_LISTED = 20

_Group = tuple[str | None, str]  # a verdict, or None for all flips; and a contrast label


class Thresholds(NamedTuple):
    """A flip is small by its minimality, or by its words: in a short text, one is a large share."""

    max_minimality: float = 0.05
    min_count: int = 10
    max_words: int = 2

    @classmethod
    def chosen(cls, max_minimality: float | None, min_count: int) -> "Thresholds":
        """A minimality that the user gives is the only cut-off."""
        if not (0 < (1 if max_minimality is None else max_minimality) < inf and min_count >= 1):
            raise MiceError(
                either(
                    "--max-minimality must be above 0, and --min-count 1 or more.",
                    "max_minimality must be above 0, and min_count 1 or more.",
                )
            )
        return (
            cls(min_count=min_count)
            if max_minimality is None
            else cls(max_minimality, min_count, 0)
        )


class WordChanges(NamedTuple):
    removed: list[str]
    inserted: list[str]
    replacements: list[tuple[str, str]]


def counted_words(text: str) -> list[str]:
    return _WORD.findall(without_layout(text).casefold())


def word_changes(record: Explanation, thresholds: Thresholds) -> WordChanges | None:
    """What a record adds to the analysis: nothing, unless it is a small flip."""
    is_small = (record.minimality or 0) <= thresholds.max_minimality
    if not (record.flipped and (is_small or record.edit.size <= thresholds.max_words)):
        return None
    old, new = counted_words(record.original or ""), counted_words(record.edited or "")
    kept = Levenshtein.editops(old, new).as_matching_blocks()
    found, i, j = WordChanges([], [], []), 0, 0
    for block in kept:
        removed, inserted = old[i : block.a], new[j : block.b]
        found.removed.extend(removed)
        found.inserted.extend(inserted)
        if removed and inserted:
            found.replacements.append((" ".join(removed), " ".join(inserted)))
        i, j = block.a + block.size, block.b + block.size
    return found


class _Tally:
    """How often each word was changed in one way, and in how many edits."""

    def __init__(self) -> None:
        self.times: Counter[Any] = Counter()
        self.edits: Counter[Any] = Counter()

    def add(self, items: Any) -> None:
        self.times.update(items)
        self.edits.update(set(items))


class Artifacts:
    def __init__(self, records: Iterable[Explanation], thresholds: Thresholds) -> None:
        self.thresholds = thresholds
        self._occurrences: Counter[str] = Counter()
        self._edits: Counter[_Group] = Counter()
        self._tallies: dict[_Group, list[_Tally]] = defaultdict(
            lambda: [_Tally() for _ in range(3)]
        )
        last_index = None
        for record in records:
            # With one line for each contrast label, a row's text still counts once.
            if record.index != last_index and record.original_label is not None:
                self._occurrences.update(counted_words(record.original or ""))
            last_index = record.index
            if changes := word_changes(record, thresholds):
                for verdict in {None, record.verdict}:
                    group = (verdict, record.contrast_label or "")
                    self._edits[group] += 1
                    for tally, items in zip(self._tallies[group], changes, strict=True):
                        tally.add(items)

    def by_label(self, verdict: str | None = None) -> dict[str, dict[str, Any]]:
        """Of the flips with that verdict; by default, of all."""
        tallies = {label: each for (v, label), each in self._tallies.items() if v == verdict}
        return {
            label: {
                "edits": self._edits[verdict, label],
                "removed": self._ratios(removed),
                "inserted": self._ratios(inserted),
                "replacements": [
                    {"old": old, "new": new, "count": count, "edits": replaced.edits[old, new]}
                    for (old, new), count in replaced.times.most_common(_LISTED)
                ],
            }
            for label, (removed, inserted, replaced) in sorted(tallies.items())
        }

    def _ratios(self, tally: _Tally) -> list[dict[str, Any]]:
        """A word's share of the changes, over its share of the words of all original texts."""
        changes, words = tally.times.total(), self._occurrences.total()
        rows: list[dict[str, Any]] = [
            {
                "word": word,
                "ratio": (count / changes) / (seen / words),
                "count": count,
                "edits": tally.edits[word],
                "occurrences": seen,
                "few_edits": tally.edits[word] < _FEW_EDITS,
            }
            for word, count in tally.times.items()
            if (seen := self._occurrences[word]) >= max(1, self.thresholds.min_count)
        ]
        rows.sort(key=lambda row: (-row["ratio"], -row["count"], row["word"]))
        return [row for row in rows if row["ratio"] > 1][:_LISTED]

    def to_dict(self) -> dict[str, Any]:
        """The contents of `artifacts.json`."""
        labels, why_empty = self.by_label(), None
        if not labels:
            why_empty = "no flip was small enough. Raise --max-minimality of mice-report."
        elif not any(each["removed"] or each["inserted"] for each in labels.values()):
            why_empty = (
                f"the texts have none of the changed words {self.thresholds.min_count} times. "
                "Edit more rows, or lower --min-count of mice-report."
            )
        return {
            "format_version": FORMAT_VERSION,
            **self.thresholds._asdict(),
            "why_empty": why_empty,
            "labels": labels,
            # Brittle edits show shortcuts, and meaningful ones reasons, so each has its own tables.
            "verdicts": {v: own for v in ("brittle", "meaningful") if (own := self.by_label(v))},
        }
