"""The record of one row and one contrast label."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from dataclasses import field as default
from typing import Any

from typing_extensions import Self

from mice_allennlp.files.json_values import as_json
from mice_allennlp.labels.multi_label import opposite
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text.edits import Change, Edit

FORMAT_VERSION = 1
STATUSES = ("flipped", "not_flipped", "skipped", "error")
CONTRASTS = ("second", "gold", "all")
METHODS = ("rewrite", "paper")
# From the one that tells the user most to the one that tells least.
VERDICTS = ("meaningful", "readable", "brittle", "garbled")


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


@dataclass
class Record:
    """One line of `edits.jsonl`. docs/run-folder.md describes each field."""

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
    unchanged: list[str] = default(default_factory=list)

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
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        check_version(record["format_version"])
        if record["status"] not in STATUSES:
            raise ValueError(f'unknown status "{record["status"]}"')
        return cls(**{f.name: record[f.name] for f in fields(cls) if f.name in record})

    def label_name(self, label: str) -> str:
        """A multiple-choice label is only an index, so it gets a word before it."""
        return f"option {label}" if self.options else label
