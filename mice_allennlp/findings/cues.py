"""A cue's effect, from the records of its trials."""

import re
from collections.abc import Sequence
from math import floor
from statistics import fmean
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy.stats import norm, rankdata

from mice_allennlp.explanation import Explanation, probability
from mice_allennlp.findings.finding import LIMITS, Finding, Gate
from mice_allennlp.findings.intervals import effect_interval, share_interval
from mice_allennlp.labels.multi_label import Switch
from mice_allennlp.messages.advice import flag

# The probe whose records have a cue as their `from_group`, and its two groups.
CUE = "cue"
TAKEN_OUT, PUT_IN = "taken out", "put in"
# A cue that moves its label's probability by less, and flips a smaller share, is not worth telling.
LEAST_EFFECT = 0.01
_ERROR_RATE = 0.05

Kind = Literal["shortcut", "reason"] | None
Basis = Literal["user", "gold labels", "identity", "offensive", "metadata", "judge"] | None


class Half(Struct, frozen=True):
    """The trials in which a cue was taken out, or those in which it was put in."""

    rows: int = 0
    effect: float | None = None
    flips: int = 0


class Without(Struct):
    rows: int
    changed: int
    right_before: int | None
    right_after: int | None


class Earlier(Struct):
    """On the first model of a comparison."""

    effect: float
    interval: tuple[float, float]
    flip_rate: float = 0.0


class CueFinding(Finding, kw_only=True):
    text: str
    label: str
    kind: Kind
    basis: Basis = None
    form: Literal["word", "phrase", "pattern", "family"]
    members: list[str] = []
    rows: int = 0
    effect: float = 0.0
    interval: tuple[float, float] = (-1.0, 1.0)
    flip_rate: float = 0.0
    holds: bool = False
    is_minor: bool = False
    taken_out: Half = Half()
    put_in: Half = Half()
    errors: int = 0
    fixed: int = 0
    where: str | None = None
    instances: list[str] = []
    without: Without | None = None
    gold_rows: dict[str, int] = {}
    train_rows: dict[str, int] | None = None
    is_shared: bool = False
    first: Earlier | None = None
    outcome: Literal["gone", "undirected", "weaker", "remains"] | None = None

    @property
    def strength(self) -> float:
        """Near a threshold, or among many labels, a small change in probability decides."""
        return max(self.effect, self.flip_rate)

    @property
    def trials(self) -> int:
        return self.taken_out.rows + self.put_in.rows

    @property
    def limit(self) -> float:
        """
        The share of flips that its test allows: fewer than there surely are now. Any change to a
        text flips a few rows, so a repair that ends two thirds of many flips passes.
        """
        counts = [(half.flips, half.rows) for half in (self.taken_out, self.put_in)]
        if self.form == "pattern" and self.without:
            counts = [(self.without.changed, self.without.rows)]
        now = max(share_interval(flips / rows, rows)[0] for flips, rows in counts if rows)
        return floor(100 * min(now, max(LIMITS["stay"], now / 3))) / 100

    def gate(self) -> Gate | None:
        """A reason must go on flipping the rows that it flips now. Any other cue must stop."""
        option = flag("--cue", self.text)
        if self.kind != "reason":
            return Gate("mice-probe", option, self.text, self.limit)
        return Gate("mice-compare", option, self.text, LIMITS["move"]) if self.flip_rate else None


def is_of_a_cue(probe: str | None) -> bool:
    """Several cues in one run are the probes `cue_1`, `cue_2` and so on."""
    return bool(re.fullmatch(rf"{CUE}(_\d+)?", probe or ""))


def push(record: Explanation, label: str) -> float:
    """The label's probability with the record's cue, less that without it."""
    before, after = record.original_probs or {}, record.edited_probs or {}
    shift = probability(label, after) - probability(label, before)
    return -shift if record.group == TAKEN_OUT else shift


def flip(record: Explanation, label: str) -> int:
    """1 if the model gives the label only with the record's cue, and -1 if only without it."""
    if levels := record.thresholds:
        name = Switch.named(label, levels).label
        before, after = (
            ((probs or {})[name] > levels[name]) == (name == label)
            for probs in (record.original_probs, record.edited_probs)
        )
    else:
        before = record.original_label == label
        after = record.contrast_label == label if record.flipped else before
    return before - after if record.group == TAKEN_OUT else after - before


def measured(cue: CueFinding, records: Sequence[Explanation], cues_tried: int) -> CueFinding:
    """With the figures that the `records` of its trials give."""
    label = cue.label

    def half(group: str) -> Half:
        own = [record for record in records if record.group == group]
        mean = fmean(push(record, label) for record in own) if own else None
        return Half(len(own), mean, sum(record.flipped for record in own))

    pushes = np.array([push(record, label) for record in records])
    flips = np.array([flip(record, label) for record in records])
    return replace(
        cue,
        effect=float(pushes.mean()),
        interval=effect_interval(pushes),
        holds=is_positive(pushes + flips, cues_tried),
        taken_out=half(TAKEN_OUT),
        put_in=half(PUT_IN),
        flip_rate=float((flips > 0).mean()),
    )


def is_positive(values: np.ndarray, tried: int) -> bool:
    """
    By Wilcoxon's signed ranks, and such that of all that were `tried`, one passes by chance in at
    most one audit of twenty (Bonferroni). SciPy's own test takes seconds on a few tied values.
    """
    moved = values[np.abs(values) > 1e-9]
    ranks = rankdata(np.abs(moved))
    return bool(np.sign(moved) @ ranks > norm.isf(_ERROR_RATE / tried) * np.linalg.norm(ranks))
