"""What counts as success."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit, logsumexp

from mice_allennlp.classifiers import Target
from mice_allennlp.explanation import VERDICTS
from mice_allennlp.labels.multi_label import Switch, opposite
from mice_allennlp.text.edits import Edit

# In nats: the most by which an attempt leads or lags, where the model overrules its scores.
_OVERRULED = 1e-3


@dataclass(frozen=True)
class Attempt:
    """An edit, and what the predictor made of it."""

    edit: Edit
    probability: float  # of the contrast label
    margin: float  # the contrast label's lead in log-odds; below 0, what it lacks for a flip
    rival: str  # the likeliest of the other labels

    @property
    def flips(self) -> bool:
        return self.margin > 0


@dataclass(frozen=True)
class Goal:
    """
    The model must give `label`, with at least `min_probability`. Among the edits that achieve
    that, one with the judges' `verdict` is wanted; with none, the smallest.
    """

    label: str
    min_probability: float = 0.0
    verdict: str | None = None
    is_minimal: bool = True  # If not, the edit goes on past the flip, and is not cut down.
    keeps_meaning: bool = False  # Whether the edit should have no bearing on the labels.
    takes_small_flip: bool = False  # Whether one that shows a fault of the model goes first.
    corrects_the_model: bool = False  # Whether `label` is the row's gold label.

    def assess(self, edit: Edit, log_probs: Mapping[str, float], is_given: bool | None) -> Attempt:
        """How far from the goal an edit is, by the scores for it and by `Scorer.gives`."""
        others = dict(log_probs)
        own = others.pop(self.label)
        rival = max(others, key=others.__getitem__)
        odds = own - logsumexp(list(others.values()))
        margin = min(_as_decided(own - others[rival], is_given), odds - logit(self.min_probability))
        return Attempt(edit, float(np.exp(own)), float(margin), rival)

    def target(self, attempt: Attempt) -> Target:
        """The score that must fall for the attempt to succeed."""
        return Target(attempt.rival, against=self.label)

    def shortfall(self, verdict: str | None) -> int:
        """0 for the verdict that is wanted, and more as a verdict tells the user less."""
        if self.verdict is None or verdict is None or verdict == self.verdict:
            return 0
        return 1 + VERDICTS.index(verdict)


@dataclass(frozen=True)
class MultiLabelGoal(Goal):
    """One label must cross its own threshold: up for `X`, and down for `not X`."""

    thresholds: Mapping[str, float] = field(default_factory=dict)

    def assess(self, edit: Edit, log_probs: Mapping[str, float], is_given: bool | None) -> Attempt:
        rival = opposite(self.label, self.thresholds)
        switch = Switch.named(self.label, self.thresholds)
        name, sign = switch.label, switch.sign
        odds = sign * (log_probs[name] - np.log(-np.expm1(log_probs[name])))
        lead = _as_decided(odds - sign * logit(self.thresholds[name]), is_given)
        margin = min(lead, odds - logit(self.min_probability))
        return Attempt(edit, float(expit(odds)), float(margin), rival)


def _as_decided(lead: float, is_given: bool | None) -> float:
    """With the sign of the model's own answer. It still grows with `lead`, to guide a search."""
    sign = 1 if is_given else -1
    if is_given is None or sign * lead > _OVERRULED:
        return lead
    return sign * _OVERRULED / (1 + _OVERRULED - sign * lead)


def goal_for(label: str, thresholds: Mapping[str, float] | None) -> Goal:
    return MultiLabelGoal(label, thresholds=thresholds) if thresholds else Goal(label)
