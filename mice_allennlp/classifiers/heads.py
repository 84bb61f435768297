"""How a model's outputs decide a label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite, log, sinh
from typing import Any

import numpy as np
from scipy.special import expit, log_softmax, logit

from mice_allennlp.labels.multi_label import off
from mice_allennlp.labels.names import fold
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, quoted


@dataclass(frozen=True)
class Head:
    """The likeliest label wins; or each is on if its own sigmoid is above its threshold."""

    labels: list[str]
    # If the labels do not compete: the probability that turns each one on.
    thresholds: dict[str, float] | None = field(default=None, kw_only=True)

    def logits(self, outputs: np.ndarray) -> np.ndarray:
        """One for each label. Shapes: (..., outputs) to (..., labels)."""
        return outputs

    def output_weights(self, weights: np.ndarray) -> np.ndarray:
        """Weights on the labels, as weights on the outputs."""
        return weights

    def log_probs(self, logits: np.ndarray) -> np.ndarray:
        if self.thresholds:
            return -np.logaddexp(0, -np.minimum(logits, 100))
        return log_softmax(logits, axis=-1)

    def value(self, probs: Mapping[str, float]) -> float | None:
        """The model's one output, if it has only one."""
        return None

    @property
    def task_settings(self) -> dict[str, Any]:
        return {"multi_label": True} if self.thresholds else {}


@dataclass(frozen=True)
class OneOutputHead(Head):
    """Two labels: below the threshold, and above it."""

    threshold: float
    after_sigmoid: bool = False  # Whether the threshold and the values are the output's sigmoid.

    @property
    def _level(self) -> float:
        return logit(self.threshold) if self.after_sigmoid else self.threshold

    def logits(self, outputs: np.ndarray) -> np.ndarray:
        # An output may be in any unit. Under arcsinh, none is so far off that progress is hidden.
        above = np.arcsinh(np.asarray(outputs, dtype=np.float64) - self._level)
        return np.concatenate([np.zeros_like(above), above], -1)

    def output_weights(self, weights: np.ndarray) -> np.ndarray:
        return np.sign(weights[1:] - weights[:1])

    def value(self, probs: Mapping[str, float]) -> float:
        below, above = (probs[label] for label in self.labels)
        output = self._level + sinh(log(above / below))
        return float(expit(output)) if self.after_sigmoid else output

    @property
    def task_settings(self) -> dict[str, Any]:
        return {"threshold": self.threshold}


def head_for(labels: Sequence[Any], multi_label: bool | None, threshold: Any) -> Head:
    names = [str(label) for label in labels]
    if multi_label:
        if both := [name for name in names if off(name) in names]:
            raise MiceError(f'"{both[0]}" and "{off(both[0])}" are both labels. Rename the second.')
        return Head(names, thresholds=_levels(names, 0.5 if threshold is None else threshold))
    if threshold is not None:
        raise MiceError(
            "a threshold is given, but this model's labels compete. Leave it out, or if each "
            f"label has a sigmoid of its own, pass {option('classifier.multi_label', True)}."
        )
    if len(names) < 2:
        raise MiceError(f"the only label is {quoted(names)}. Give two or more.")
    return Head(names)


def one_output_head(threshold: Any, labels: Sequence[str] | None) -> Head:
    if not (isinstance(threshold, (int, float)) and isfinite(threshold)):
        raise MiceError(
            "this model gives one number, so an edit needs a threshold to cross. Pass "
            f"{option('classifier.threshold', 0)} for a single logit, or a value of your own."
        )
    if labels is not None and len(labels) != 2:
        raise MiceError(
            f"the labels are {quoted(labels)}. For a model that gives one number, name two: "
            "below the threshold, then above it."
        )
    names = labels or [f"below {threshold:g}", f"above {threshold:g}"]
    return OneOutputHead([str(name) for name in names], float(threshold))


def _levels(labels: list[str], threshold: Any) -> dict[str, float]:
    given = threshold if isinstance(threshold, Mapping) else dict.fromkeys(labels, threshold)
    if unknown := [name for name in given if fold(name) not in map(fold, labels)]:
        raise MiceError(f"threshold: there is no label {quoted(unknown)}. Use {quoted(labels)}.")
    folded = {fold(name): level for name, level in given.items()}
    levels = {label: folded.get(fold(label), 0.5) for label in labels}
    if not all(isinstance(level, (int, float)) and 0 < level < 1 for level in levels.values()):
        raise MiceError(f"threshold is {threshold}. A label's is a probability, between 0 and 1.")
    return levels
