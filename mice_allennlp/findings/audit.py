"""The contents of `audit.json`."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec import Struct

from mice_allennlp.explanation import FORMAT_VERSION
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.findings.errors import Confusion, Doubt, LabelFigures, Slice
from mice_allennlp.findings.finding import Finding


class Alone(Finding, kw_only=True):
    """What the model gets right from a part of its inputs."""

    inputs: list[str]
    blanked: list[str]
    rows: int
    against: Literal["gold", "model"]
    accuracy: float
    interval: tuple[float, float]
    chance: float
    is_finding: bool
    full: float
    first: dict[str, float] | None = None

    @property
    def lead(self) -> float:
        """Over chance, if it is clear."""
        return self.accuracy - self.chance if self.is_finding else 0.0


class ProbeFinding(Finding, kw_only=True):
    name: str
    expects: str
    rows: int
    changes: int
    flips: int
    interval: tuple[float, float]
    is_finding: bool
    first: dict[str, int] | None = None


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
    predictor: list[str]
    predictor_calls: int
    replayed: bool = False


class AuditFindings(Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    cues: list[CueFinding]
    confusions: list[Confusion]
    doubtful: list[Doubt]
    labels: list[LabelFigures] = []
    slices: list[Slice] = []
    alone: list[Alone]
    probes: list[ProbeFinding]
    tested: Scope

    @classmethod
    def from_dict(cls, findings: Mapping[str, Any]) -> "AuditFindings":
        return msgspec.convert(findings, cls)

    def to_dict(self) -> dict[str, Any]:
        """As JSON would give it back."""
        return _with_lists(msgspec.to_builtins(self, enc_hook=str))


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return list(map(_with_lists, value)) if isinstance(value, (list, tuple)) else value
