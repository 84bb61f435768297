"""A run's figures, gathered one record at a time."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean, median
from typing import Any, NamedTuple

from mice_allennlp.explanation import FORMAT_VERSION, STATUSES, VERDICTS, Explanation
from mice_allennlp.findings.intervals import share_interval

# The ranges that flips are counted in, by their upper ends as minimality.
SIZES = {
    0.01: "up to 1%",
    0.02: "1–2%",
    0.05: "2–5%",
    0.1: "5–10%",
    0.2: "10–20%",
    0.5: "20–50%",
    float("inf"): "over 50%",
}
_MINIMALITY = "The words taken out, put in or replaced, over the original's length"
_PAST_ONE = "It passes 1 if an edit adds more than the text had."
_MEANINGS = {
    "flip_rate": "The share that got the contrast label. Errors count against it.",
    "minimality": f"{_MINIMALITY}, in the flips. {_PAST_ONE}",
    "minimality_all_pairs": f"{_MINIMALITY}, flipped or not. {_PAST_ONE}",
    "perplexity_ratio": "How much more a flip's sentences surprise a language model. 1 is no more.",
    "fluency": "T5's loss on a flip's text, over the original's. 1 is as fluent.",
    "predictor_calls": "Texts that the predictor scored. A gradient counts as two.",
    "seconds": "The time of the search, without loading and metrics.",
}
_COSTS = ("predictor_calls", "seconds")
_SHOWN_CAUSES = 3


class Figure(NamedTuple):
    """A mean, worded and rounded for people."""

    name: str
    mean: str
    spread: str
    meaning: str


class NoResults:
    """Why rows have no result: the first few messages. `fate` is what became of those rows."""

    def __init__(self, fate: str) -> None:
        self._fate = fate
        self._rows: set[int] = set()
        self._counts: Counter[str | None] = Counter()
        self._first: dict[str | None, Any] = {}

    def add(self, record: Explanation) -> None:
        if record.index in self._rows:
            return
        self._rows.add(record.index)
        if record.message in self._counts or len(self._counts) < _SHOWN_CAUSES:
            self._counts[record.message] += 1
            self._first.setdefault(record.message, record.name)

    def __len__(self) -> int:
        return len(self._rows)

    def lines(self) -> list[str]:
        """Such as `Row 4 and 2 more failed: ValueError: too long.`"""
        lines = [
            f"Row {self._first[message]}{f' and {count - 1:,} more' * (count > 1)} {self._fate}: "
            f"{str(message).removesuffix('.')}."
            for message, count in self._counts.items()
        ]
        if others := len(self) - self._counts.total():
            lines.append(f"{others:,} more {self._fate} for other causes, which edits.jsonl gives.")
        return lines


class Summary:
    """`facts` are what the run folder knows beyond its records."""

    def __init__(self, records: Iterable[Explanation], facts: Mapping[str, Any]) -> None:
        self.facts = facts
        self.counts = Counter(dict.fromkeys(STATUSES, 0))
        self.pairs: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self.verdicts = Counter(dict.fromkeys(VERDICTS, 0))  # of the flips
        self.all_verdicts = self.verdicts.copy()
        self.marks: Counter[str | None] = Counter()
        self.errors = NoResults("failed")
        self.sizes = Counter(dict.fromkeys(SIZES.values(), 0))
        self.lines = self.rows = self.tried_rows = 0
        self._last_index = self._last_tried = -1
        self._values: dict[str, array] = defaultdict(lambda: array("d"))
        self.add(records)

    def add(self, records: Iterable[Explanation]) -> None:
        for record in records:
            self.lines += 1
            self.rows += record.index != self._last_index
            self._last_index = record.index
            if record.status != "skipped" and record.index != self._last_tried:
                self.tried_rows, self._last_tried = self.tried_rows + 1, record.index
            self.counts[record.status] += 1
            if record.status == "error":
                self.errors.add(record)
            if record.verdict:
                self.all_verdicts[record.verdict] += 1
                self.verdicts[record.verdict] += record.flipped
            self.marks.update([*marks(record), reader_opinion(record)])
            for name, value in self._measures(record).items():
                self._values[name].append(value)
            if record.minimality is not None and record.status != "skipped":
                before, after = record.original_label or "", record.contrast_label or ""
                self.pairs[record.label_name(before), record.label_name(after)][record.status] += 1
                self.sizes[size_name(record.minimality)] += record.flipped

    def _measures(self, record: Explanation) -> dict[str, float]:
        if record.status == "skipped":
            return {}
        found = {"flip_rate": float(record.flipped)}
        if record.minimality is None:
            return found
        if record.flipped:
            found["minimality"] = record.minimality
        if self.facts.get("scores_pairs"):
            found["minimality_all_pairs"] = record.minimality
        if not (record.probe or record.first_model):  # Those are scored together, not searched.
            found |= {"predictor_calls": record.predictor_calls, "seconds": record.seconds}
        return {**record.metrics, **found}

    @property
    def rows_missing(self) -> int:
        """Those still to do, and those that the source of these records had not done."""
        return max(0, self.facts.get("rows", 0) - self.rows) + self.facts.get("rows_missing", 0)

    def means(self) -> dict[str, float | None]:
        # By name, so that the order does not depend on which row came first.
        names = ["flip_rate", "minimality", *sorted(self._values)]
        # Not `fmean`, whose last digit can differ from that in a stored `metrics.json`.
        return {n: sum(each) / len(each) if (each := self._values[n]) else None for n in names}

    def figures(self) -> dict[str, Any]:
        """The contents of `metrics.json`."""
        of_all = {"verdicts_all_pairs": dict(self.all_verdicts)}
        return {
            "format_version": FORMAT_VERSION,
            **self.means(),
            **self.counts,
            "verdicts": dict(self.verdicts),
            **(of_all if self.facts.get("scores_pairs") else {}),
            "narrow": self.marks["narrow"],
            "rows": self.rows,
            "complete": not self.rows_missing,
            "train_overlap": self.facts.get("train_overlap"),
            **{key: self.facts[key] for key in ("models", "performance") if key in self.facts},
        }

    def headlines(self) -> list[Figure]:
        return [self._figure(name) for name in sorted(self.means(), key=_COSTS.__contains__)]

    def _figure(self, key: str) -> Figure:
        values, places = self._values[key], 1 if key in _COSTS else 3
        unit = "row" if self.lines == self.rows else "edit"
        name = key.replace("_", " ") + f" {'a' if unit == 'row' else 'an'} {unit}" * (key in _COSTS)
        meaning = f"{_MEANINGS.get(key, '')} Measured on {len(values):,} of {self.lines:,} {unit}s"
        if not values:
            return Figure(name, "–", "", meaning + ".")
        spread = f"median {median(values):.{places}f}"
        if key == "flip_rate":
            rows = self.tried_rows  # The edits of one row are not independent.
            spread = "95%: {:.2f} to {:.2f}".format(*share_interval(fmean(values), rows))
        return Figure(name, f"{fmean(values):.{places}f}", spread, meaning + ".")

    def statuses(self) -> str:
        """Such as `11 flipped (9 meaningful, 2 brittle; 1 narrow), 1 not flipped`."""
        narrow = {"narrow": self.marks["narrow"]}
        kinds = "; ".join(filter(None, map(_listed, (self.verdicts, narrow))))
        flipped = f"flipped ({kinds})" if kinds else "flipped"
        return _listed({flipped if k == "flipped" else k: n for k, n in self.counts.items()})


def size_name(minimality: float) -> str:
    return next(name for edge, name in SIZES.items() if minimality <= edge)


def marks(record: Explanation) -> list[str]:
    """What holds of a record, of the things that a run counts and a page filters by."""
    holds = {
        "edited": record.edited is not None,
        "wrong": record.is_mistake,
        "fixes": record.flipped
        and record.is_mistake
        and record.contrast_label == record.gold_label,
        "cause": record.evidence,
        "narrow": record.flipped and record.narrow,
        "differs": record.first_model and record.first_model["differs"],
    }
    return [name for name, is_so in holds.items() if is_so]


def reader_opinion(record: Explanation) -> str | None:
    """Whether the independent reader gives a flipped text the label that the model does."""
    if record.reader_label is None or not record.flipped:
        return None
    return "agrees" if record.reader_label == record.contrast_label else "disagrees"


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if n)
