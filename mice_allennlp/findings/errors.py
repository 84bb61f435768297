"""Where a model and the gold labels disagree."""

from typing import Any

from msgspec import Struct

from mice_allennlp.findings.finding import Finding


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
