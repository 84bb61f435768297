from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from sklearn import model_selection
from sklearn.base import clone, is_classifier, is_regressor

from mice_allennlp.classifiers import SklearnClassifier
from mice_allennlp.messages.errors import reported_as
from mice_allennlp.messages.extras import extra
from mice_allennlp.refitters.refitter import Original, Refitter
from mice_allennlp.tasks.case import Case


@Refitter.register("sklearn")
class SklearnRefitter(Refitter):
    """
    Fits a clone of the estimator. A fixed threshold stays, a tuned one is tuned again, and a
    parameter search gives way to its best estimator. Registered as `sklearn`.
    """

    @classmethod
    def suits(cls, original: Original) -> bool:
        own = original.classifier
        return isinstance(own, SklearnClassifier) and hasattr(own.estimator, "get_params")

    def check(self, original: Original, rows: Sequence[Case]) -> None:
        with reported_as("its estimator cannot be cloned and saved", "Give a training function."):
            cloudpickle.dumps(_unfitted(original.classifier.estimator, 0))
        with reported_as("the training rows do not suit it", "Give the rows that it learned from."):
            _inputs(original, rows), _targets(original, rows)

    def refit(self, original: Original, rows: Sequence[Case], folder: Path, seed: int) -> Path:
        estimator = _unfitted(original.classifier.estimator, seed)
        estimator.fit(_inputs(original, rows), _targets(original, rows))
        if str(original.config.get("path")).lower().endswith(".skops"):
            extra("skops.io", "skops").dump(estimator, folder / "model.skops")
            return folder / "model.skops"
        return pickled(estimator, folder / "model.joblib")


def pickled(model: Any, file: Path) -> Path:
    """`joblib.load` opens it. Unlike `joblib.dump`, this takes a notebook's functions along."""
    file.write_bytes(cloudpickle.dumps(model))
    return file


def _unfitted(fitted: Any, seed: int) -> Any:
    estimator = _thawed(clone(getattr(fitted, "best_estimator_", fitted)))
    if hasattr(fitted, "best_threshold_") and fitted.cv == "prefit":  # Its tuning rows are gone.
        estimator = model_selection.FixedThresholdClassifier(
            estimator.estimator,
            threshold=float(fitted.best_threshold_),
            response_method=fitted.response_method,
        )
    unseeded = (name for name, value in estimator.get_params().items() if value is None)
    return estimator.set_params(**{x: seed for x in unseeded if x.endswith("random_state")})


def _thawed(estimator: Any) -> Any:
    """A frozen classifier is its own clone, and would learn nothing. A frozen encoder stays so."""
    if type(estimator).__name__ == "FrozenEstimator":
        return _thawed(clone(estimator.estimator)) if is_classifier(estimator) else estimator
    if hasattr(estimator, "steps"):
        estimator.steps = [(name, _thawed(step)) for name, step in estimator.steps]
    elif getattr(estimator, "estimator", None) is not None:
        estimator.estimator = _thawed(estimator.estimator)
    return estimator


def _inputs(original: Original, rows: Sequence[Case]) -> Any:
    """A table gets back the columns that no step reads, since a step may count on their places."""
    given = original.classifier.argument([row.example for row in rows])
    if isinstance(given, list):
        return given
    names = list(getattr(original.classifier.estimator, "feature_names_in_", given.columns))
    return given.assign(**{name: None for name in names if name not in given})[names]


def _targets(original: Original, rows: Sequence[Case]) -> np.ndarray:
    """As the estimator's own classes, whatever the rows call them."""
    estimator, task = original.classifier.estimator, original.task
    if is_regressor(estimator):
        return np.array([float(row.row[str(task.gold.key(row.row).key)]) for row in rows])
    if task.multi_label:
        return np.array([[label in row.gold for label in task.labels] for row in rows], int)
    return np.asarray(estimator.classes_)[[task.labels.index(row.gold[0]) for row in rows]]
