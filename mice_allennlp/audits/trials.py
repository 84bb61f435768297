"""Changes to rows, scored by the model, and what they add up to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from mice_allennlp import recording
from mice_allennlp.audits.model import Model
from mice_allennlp.audits.survey import Scored
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.explanation import Explanation, probability
from mice_allennlp.probes import Variant
from mice_allennlp.probes.cue import PUT_IN, TAKEN_OUT

# A cue that moves its label's probability by less is not worth telling.
LEAST_EFFECT = 0.01
_ERROR_RATE, _DRAWS = 0.05, 20_000


class Trial(NamedTuple):
    row: Scored
    after: Prediction
    record: Explanation


def tried(
    model: Model, changes: Iterable[tuple[Scored, Variant]], probe: str, expects: str | None = None
) -> list[Trial]:
    """With the records that `mice-probe` would write, less those that the model fails on."""
    changes = list(changes)
    answers = model.predict([row.example.with_text(v.edit.text) for row, v in changes])
    trials = []
    for (row, variant), after in zip(changes, answers, strict=True):
        if after:
            record = replace(row.record(), probe=probe, expects=expects)
            record = replace(record, group=variant.group, from_group=variant.from_group)
            contrast = after.nearest(row.answer.others)
            record = recording.with_edit(record, variant.edit, after, contrast)
            record = recording.with_contrast(record, contrast, set(row.gold) or None)
            trials.append(Trial(row, after, record))
    return trials


def push(record: Explanation, label: str) -> float:
    """The label's probability with the record's cue, less that without it."""
    before, after = record.original_probs or {}, record.edited_probs or {}
    shift = probability(label, after) - probability(label, before)
    return -shift if record.group == TAKEN_OUT else shift


def effect(records: Sequence[Explanation], label: str, cues_tried: int) -> dict[str, Any]:
    """A cue's figures in `audit.json`."""
    pushes = np.array([push(record, label) for record in records])
    low, high = corrected_interval(pushes, cues_tried)
    figures = {"effect": float(pushes.mean()), "interval": [low, high], "holds": low > 0}
    for group in (TAKEN_OUT, PUT_IN):
        half = [record for record in records if record.group == group]
        figures[group.replace(" ", "_")] = {
            "rows": len(half),
            "effect": fmean(push(record, label) for record in half) if half else None,
            "flips": sum(record.flipped for record in half),
        }
    return figures


def corrected_interval(values: np.ndarray, tried: int) -> tuple[float, float]:
    """
    For the mean, such that 19 times in 20 the intervals of all that were `tried` hold together
    (Bonferroni).

    The values are far from normal: a sure model moves on a few rows and hardly on the rest, and
    one that gives only labels moves by 0 or 1. So this is a Bayesian bootstrap, with one more row
    for what the sample may have missed. For the lower end that row moves backward, by as much as
    the rows that move do on average, so a few rows that agree by chance prove nothing. For the
    upper end it moves forward by the most that any does.
    """
    sizes = np.abs(values)
    if not sizes.any():
        return 0.0, 0.0
    weights = np.random.default_rng(0).dirichlet(np.ones(len(values) + 1), _DRAWS)
    seen, unseen, tail = weights[:, 1:] @ values, weights[:, 0], _ERROR_RATE / 2 / tried
    low = np.quantile(seen - unseen * sizes[sizes > 0].mean(), tail)
    high = np.quantile(seen + unseen * sizes.max(), 1 - tail)
    return float(min(low, values.mean())), float(max(high, values.mean()))
