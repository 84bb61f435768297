"""The contents of `audit.json`."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from mice_allennlp.explanation import FORMAT_VERSION
from mice_allennlp.findings.alone import Alone
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.findings.finding import Finding, Measure
from mice_allennlp.findings.probes import ProbeFinding


class Confusion(Finding, kw_only=True):
    gold: str
    predicted: str
    rows: int
    cues: list[str]
    fixed_by: dict[str, int]
    fixed: int
    tried: int


class Doubt(Finding, kw_only=True):
    """A gold label that may be wrong."""

    index: int
    id: Any
    gold: str
    predicted: str
    probability: float
    judge_agrees: bool | None = None
    score: float | None = None
    copies: list[int] = []


class LabelFigures(Struct):
    """Among the rows that have a gold label."""

    label: str
    rows: int
    predicted: int
    precision: float | None
    recall: float | None


class Slice(Struct):
    """The rows with one value in a column."""

    column: str
    value: str
    rows: int
    labelled: int
    errors: int
    accuracy: float | None
    interval: tuple[float, float] | None
    answers: dict[str, int]
    labels: list[LabelFigures]


class Scope(Struct, kw_only=True):
    """The size of an audit, and what it lacks."""

    rows: int
    skipped: int
    too_long: int = 0
    failed: int
    causes: list[str]
    failed_edits: int | None = None
    edit_failure: str | None = None
    labels: list[str]
    labelled: int
    errors: int
    suggesting_rows: int
    testing_rows: int
    few: bool
    train_rows: dict[str, int] | None = None
    in_training: int = 0
    candidates: int
    cues: int
    least_effect: float
    judged: bool
    unjudged_because: str | None = None
    unmatched: list[str] = []
    predictor: list[str]
    data: list[str] = msgspec.field(default_factory=lambda: ["DATA"])
    folder: str = "AUDIT_DIR"
    predictor_calls: int
    replayed: bool = False


class AuditFindings(Struct, kw_only=True):
    """In the file, each kind of the `measures` has a list of its own."""

    format_version: int = FORMAT_VERSION
    cues: list[CueFinding]
    confusions: list[Confusion]
    doubtful: list[Doubt]
    labels: list[LabelFigures] = []
    slices: list[Slice] = []
    measures: list[Any] = []
    tested: Scope

    @property
    def alone(self) -> list[Alone]:
        return [each for each in self.measures if isinstance(each, Alone)]

    @property
    def probes(self) -> list[ProbeFinding]:
        return [each for each in self.measures if isinstance(each, ProbeFinding)]

    @classmethod
    def from_dict(cls, findings: Mapping[str, Any]) -> "AuditFindings":
        found = msgspec.convert(findings, cls)
        for key, kind in Measure.kinds.items():
            found.measures += [msgspec.convert(each, kind) for each in findings.get(key, ())]
        return found

    def to_dict(self) -> dict[str, Any]:
        """As JSON would give it back."""
        found = msgspec.structs.asdict(self)
        measures = found.pop("measures")
        found |= {key: [x for x in measures if x.key == key] for key in Measure.kinds}
        return json.loads(json.dumps(msgspec.to_builtins(found, enc_hook=str)))
