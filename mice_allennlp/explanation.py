"""The record of one row and one contrast label."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from dataclasses import field as default
from typing import Any

from rich.text import Text

from mice_allennlp.files.json_values import as_json
from mice_allennlp.labels.multi_label import opposite
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text import diffs
from mice_allennlp.text.edits import Change, Edit

FORMAT_VERSION = 1
STATUSES = ("flipped", "not_flipped", "skipped", "error")
CONTRASTS = ("second", "gold", "all")
FINDS = ("meaningful", "complete", "brittle", "any", "cause")
METHODS = ("rewrite", "paper")
# From the one that tells the user most to the one that tells least.
VERDICTS = ("meaningful", "readable", "brittle", "garbled")
# Why a search ended with no flip, and what to try.
REASONS = {
    "calls": ("the calls ran out", "Raise searcher.max_calls."),
    "protected": ("too little may change", "Protect less, or aim at more."),
    "no_change": (
        "the editor offered nothing that is allowed",
        "Avoid less, or try another editor.",
    ),
    "no_cause": (
        "nothing that can be taken out gives that label",
        "The text lacks what the model looks for. Find a meaningful edit, which may add it.",
    ),
    "no_flip": (
        "no change, readable or not, moved the model enough",
        "Try another contrast label or editor, or the paper's searcher, which changes more.",
    ),
}


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise MiceError(
            f"a newer mice-allennlp wrote this (format {version}; this one reads up to "
            f"{FORMAT_VERSION}). Upgrade to open it."
        )


def by_probability(probs: Mapping[str, float]) -> list[str]:
    return sorted(probs, key=lambda label: -probs[label])


def probability(label: str, probs: Mapping[str, float]) -> float:
    """Also of a multi-label model's `not X`."""
    return probs[label] if label in probs else 1 - probs[opposite(label, probs)]


def rounded(probability: float) -> str:
    """To two places; or to as many as show which side of a half it is on."""
    shown = (f"{probability:.{places}f}" for places in range(2, 9))
    return next((text for text in shown if float(text) != 0.5), "0.50")


@dataclass
class Explanation:
    """
    One line of `edits.jsonl`; docs/run-folder.md describes each field. `print` shows it as a diff,
    and so does a notebook.

        found = explainer.explain("A dull film.")
        if found.flipped:
            print(found.edited, found.verdict)
    """

    format_version: int = FORMAT_VERSION
    index: int = 0
    id: Any = None
    input: dict[str, Any] = default(default_factory=dict)
    field: str | None = None
    original: str | None = None
    context: dict[str, Any] = default(default_factory=dict)
    status: str = "skipped"
    message: str | None = None
    gold_label: str | None = None
    original_label: str | None = None
    contrast_label: str | None = None
    edited: str | None = None
    changes: list[dict[str, Any]] = default(default_factory=list)
    original_probs: dict[str, float] | None = None
    edited_probs: dict[str, float] | None = None
    minimality: float | None = None
    irreducible: bool | None = None
    alternatives: list[dict[str, Any]] = default(default_factory=list)
    unread_from: int | None = None
    metrics: dict[str, float] = default(default_factory=dict)
    predictor_calls: int = 0
    seconds: float = 0.0
    verdict: str | None = None
    judgements: list[dict[str, float]] = default(default_factory=list)
    narrow: bool | None = None
    unread_until: int | None = None
    thresholds: dict[str, float] | None = None
    original_value: float | None = None
    edited_value: float | None = None
    reason: str | None = None
    probe: str | None = None
    expects: str | None = None
    from_group: str | None = None
    group: str | None = None
    row_records: int | None = None
    first_model: dict[str, Any] | None = None
    reader_label: str | None = None
    find: str | None = None
    evidence: list[str] = default(default_factory=list)
    options_key: str | None = None

    @property
    def flipped(self) -> bool:
        return self.status == "flipped"

    @property
    def name(self) -> Any:
        """The row's `id`, or else its position."""
        return self.index if self.id is None else self.id

    @property
    def options(self) -> list[str] | None:
        """In multiple choice."""
        return self.context.get(self.options_key) if self.options_key else None

    @property
    def is_mistake(self) -> bool:
        """Whether the predictor gets the original wrong."""
        return (
            None not in (self.gold_label, self.original_label)
            and self.gold_label != self.original_label
        )

    @property
    def fails(self) -> bool:
        """Whether a probe's change did what it should not: move the label, or leave it."""
        return self.edited is not None and self.expects == ("stay" if self.flipped else "move")

    @property
    def outcome(self) -> str | None:
        """In a comparison: what became of the first model's result."""
        first = self.first_model
        if not first or self.edited_probs is None:
            return None
        if self.probe:
            if self.expects is None:
                return None
            failed = self.expects == ("stay" if first["status"] == "flipped" else "move")
            return [["passes", "new_failure"], ["fixed", "remains"]][failed][self.fails]
        if first["status"] != "flipped" or self.status == "skipped":
            return None
        pairs = {"brittle": ("fixed", "remains"), "meaningful": ("missed", "kept")}
        return pairs.get(self.verdict or "", ("stopped_flipping", "still_flips"))[self.flipped]

    @property
    def edit(self) -> Edit:
        return self.edits()[0]

    def edits(self) -> list[Edit]:
        """The edit, then its alternatives."""
        return [
            Edit(
                self.original or "", tuple(Change(c["start"], c["end"], c["new"]) for c in changes)
            )
            for changes in [self.changes, *(each["changes"] for each in self.alternatives)]
        ]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_json(self) -> str:
        return json.dumps(as_json(vars(self)))

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> "Explanation":
        check_version(record["format_version"])
        if record["status"] not in STATUSES:
            raise ValueError(f'unknown status "{record["status"]}"')
        return cls(**{f.name: record[f.name] for f in fields(cls) if f.name in record})

    @property
    def headline(self) -> str:
        """Such as `positive 0.98 → negative 0.71 · 2 words · minimality 0.040 · brittle`."""
        if self.edited_probs is None or self.original_probs is None or self.message:
            return f"{self.status}: {self.message}"
        size = self.edit.size
        marks = [
            self._move(),
            not self.flipped and not self.probe and f"aimed at {self.label_name(self._aim)}",
            self.evidence and self.gold_label == self.contrast_label and "the gold label",
            not self.evidence and f"{size} word{'' if size == 1 else 's'}",
            not self.evidence and f"minimality {self.minimality:.3f}",
            self.narrow and "narrow",
            self.verdict,
            self.reader_label and f"a reader says {self.label_name(self.reader_label)}",
            self.reason in REASONS and REASONS[self.reason or ""][0],
            *(f"{label} goes {way}" for label, way in self._side_effects()),
        ]
        return " · ".join(str(mark) for mark in marks if mark)

    @property
    def _aim(self) -> str:
        return self.contrast_label or ""

    def _move(self) -> str:
        """The label and its score before the edit, and after."""
        own, probs = self.original_label or "", self.edited_probs or {}
        is_plain = self.original_value is None and not self.thresholds
        # An edit can miss its aim and still move the label, to a third one.
        new = self._aim if self.flipped else by_probability(probs)[0] if is_plain else own
        if self.original_value is None:
            before = rounded(probability(own, self.original_probs or {}))
            after = rounded(probability(new, probs))
        else:
            before, after = f"({self.original_value:.4g})", f"({self.edited_value:.4g})"
        start, end = f"{self.label_name(own)} {before}", f"{self.label_name(new)} {after}"
        if self.evidence:
            pieces = (" ".join(each.split()) for each in self.evidence[:4])
            named = [f"“{each if len(each) <= 40 else each[:39] + '…'}”" for each in pieces]
            more = f" and {len(self.evidence) - 4} more" if len(self.evidence) > 4 else ""
            return f"taking out {', '.join(named)}{more} turns {start} into {end}"
        if self.flipped:
            return f"{start} → {end}"
        return (
            f"not flipped: stays {start} → {after}"
            if new == own
            else f"not flipped: {start} → {end}"
        )

    def _side_effects(self) -> list[tuple[str, str]]:
        """A multi-label model's other labels that the edit turned on or off."""
        before, after = self.original_probs or {}, self.edited_probs or {}
        return [
            (label, "on" if after[label] > level else "off")
            for label, level in (self.thresholds or {}).items()
            if (before[label] > level) != (after[label] > level)
            and label not in (self.original_label, self.contrast_label)
        ]

    def label_name(self, label: str) -> str:
        """A multiple-choice label is only an index, so it gets a word before it."""
        return f"option {label}" if self.options else label

    @property
    def _context(self) -> dict[str, Any]:
        """Where the row has other texts, the edited one is named too, above its diff."""
        return {**self.context, self.field or "": ""} if self.context else {}

    def _shown(self) -> list[tuple[Edit, str | None]]:
        verdicts = [self.verdict, *(each.get("verdict") for each in self.alternatives)]
        return list(zip(self.edits(), verdicts, strict=True))

    def __rich__(self) -> Text:
        return diffs.for_terminal(self.headline, self._context, self._shown())

    def __str__(self) -> str:
        return self.__rich__().plain

    def _repr_html_(self) -> str:
        return diffs.for_notebook(self.headline, self._context, self._shown())

    def show(self) -> None:
        """Prints the diff in colour."""
        diffs.console().print(self)
