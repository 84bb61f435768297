import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import Any, List, Optional

import joblib
import numpy as np
from scipy.sparse import issparse
from scipy.special import expit, softmax
from sklearn.base import is_regressor

from mice_allennlp.classifiers.classifier import PROBE_TEXT, Classifier
from mice_allennlp.classifiers.function import CallableClassifier
from mice_allennlp.classifiers.heads import one_output_head
from mice_allennlp.classifiers.pickled_names import finding_users_code
from mice_allennlp.classifiers.table import Table
from mice_allennlp.files.archives import local_path
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, quoted, reported_as
from mice_allennlp.messages.extras import extra
from mice_allennlp.tasks import Example

logger = logging.getLogger(__name__)

SUFFIXES = (".joblib", ".pkl", ".pickle", ".skops")


@Classifier.register("sklearn", constructor="from_file")
class SklearnClassifier(CallableClassifier):
    """
    A scikit-learn pipeline that takes texts or a DataFrame. Its `predict` decides the label, and
    its scores guide the search. Registered as `sklearn`.

    # Parameters

    path : a `.skops` file; or a `.joblib` or `.pkl`, which is a pickle and can run any code.
    labels : names for the columns of a multi-label model, or for the two sides of a regression's
        threshold. Default: its `classes_`.
    keys : the columns of the DataFrame that it takes. Default: its `feature_names_in_`.
    trusted : the types in a `.skops` file that you trust, beyond those that skops does.
    """

    def __init__(
        self,
        estimator: Any,
        labels: Optional[List[str]] = None,
        batch_size: int = 64,
        threshold: Any = None,
        keys: Optional[List[str]] = None,
    ) -> None:
        self.estimator = estimator
        self._table, outputs = _table_and_outputs(estimator, keys)
        self.takes_any_rows, multi_label = self._table is not None, outputs > 1
        # A threshold of the user's takes the place of the estimator's own rule.
        self._deciding = estimator if threshold is None else None
        if is_regressor(estimator):
            one_output_head(threshold, labels)
            super().__init__(estimator.predict, labels, batch_size, False, threshold)
            return
        if not multi_label and (labels is not None or threshold is not None):
            raise MiceError(
                f"this model chooses one of its own labels, {quoted(estimator.classes_)}. Give it "
                "no labels and no threshold; to say what they mean, describe them."
            )
        names = labels or (list(map(str, range(outputs))) if multi_label else estimator.classes_)
        function = partial(_scores, estimator, multi_label)
        super().__init__(function, names, batch_size, multi_label, threshold)

    def task_settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return self._table.task(given) if self._table else {}

    def argument(self, examples: Sequence[Example]) -> Any:
        if self._table is None:
            return super().argument(examples)
        return self._table.frame([each.all_inputs for each in examples], [*examples[0].inputs])

    def answers(self, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray | None]:
        if self._deciding is None:
            return super().answers(examples)
        given = _predicted(self._deciding, self.argument(examples))
        classes = getattr(self._deciding, "classes_", None)
        if not self.output_head.thresholds:
            return self.logits(examples), given.reshape(-1, 1) == np.asarray(classes)
        # A multi-output classifier has classes for each label, and the last of them means "on".
        on = [each[-1] for each in classes] if isinstance(classes, list) else 1
        return self.logits(examples), given == on

    @classmethod
    def from_file(
        cls,
        path: str,
        labels: Optional[List[str]] = None,
        batch_size: int = 64,
        threshold: Any = None,
        trusted: Optional[List[str]] = None,
        keys: Optional[List[str]] = None,
    ) -> CallableClassifier:
        file = local_path(path)
        fix = "Use the scikit-learn that saved it."
        with reported_as(f"{path}: cannot load it", fix), finding_users_code(path):
            if path.lower().endswith(".skops"):
                skops = extra("skops.io", "skops")
                if unknown := sorted({*skops.get_untrusted_types(file=file)} - {*(trusted or ())}):
                    raise MiceError(
                        f"{path}: it holds types that skops does not know to be safe. If you "
                        f"trust them, pass {option('classifier.trusted', unknown)}."
                    )
                estimator = skops.load(file, trusted=trusted)
            else:
                logger.warning(
                    "%s is a pickle, which can run any code as it loads. It needs the trust that "
                    "a program does; a .skops file does not.",
                    path,
                )
                estimator = joblib.load(file)
        if callable(estimator) and not hasattr(estimator, "predict"):  # As a repair may hand over.
            return CallableClassifier(estimator, labels, batch_size, threshold=threshold)
        return cls(estimator, labels, batch_size, threshold, keys)


def _table_and_outputs(estimator: Any, keys: list[str] | None) -> tuple[Table | None, int]:
    """The DataFrame that it takes, unless a list of texts will do; and its answers to one row."""
    names = keys or [*getattr(estimator, "feature_names_in_", ())]
    with reported_as(
        f"this {type(estimator).__name__} does not predict from a text",
        "Give a fitted Pipeline that starts with its vectorizer. If it takes a DataFrame, name "
        f"the columns: {option('classifier.keys', ['text', 'price'])}.",
    ):
        if not names:
            return None, _predicted(estimator, [PROBE_TEXT]).size
        if not keys:
            with suppress(Exception):
                return None, _predicted(estimator, [PROBE_TEXT]).size
        table = Table(estimator, names)
        with suppress(Exception):  # The user's own steps may need a real row.
            return table, _predicted(estimator, table.made_up()).size
        if is_regressor(estimator):
            return table, 1
        is_multi_label = isinstance(estimator.classes_, list) or any(
            getattr(each, "multilabel_", False) for each in (estimator, _last_step(estimator))
        )
        return table, len(estimator.classes_) if is_multi_label else 1


def _predicted(estimator: Any, texts: Any) -> np.ndarray:
    given = estimator.predict(texts)
    return given.toarray() if issparse(given) else np.asarray(given)


def _scores(estimator: Any, multi_label: bool, texts: Any) -> Any:
    """The most that the estimator tells: probabilities, margins, or only labels."""
    if hasattr(estimator, "predict_proba"):
        probs = estimator.predict_proba(texts)
        # A multi-output classifier gives an array for each label.
        return np.stack([each[:, -1] for each in probs], 1) if isinstance(probs, list) else probs
    if not hasattr(estimator, "decision_function"):
        return _predicted(estimator, texts)
    margins = estimator.decision_function(texts)
    if margins.ndim == 1:
        margins = np.stack([np.zeros_like(margins), margins], 1)
    elif getattr(_last_step(estimator), "decision_function_shape", None) == "ovo":
        # A column for each pair of classes, which is positive where the first of them wins.
        pairs = combinations(np.eye(len(estimator.classes_)), 2)
        margins = margins @ np.array([first - second for first, second in pairs])
    return expit(margins) if multi_label else softmax(margins, 1)


def _last_step(estimator: Any) -> Any:
    """The estimator whose margins a pipeline, a parameter search or another wrapper passes on."""
    if hasattr(estimator, "steps"):
        return _last_step(estimator.steps[-1][1])
    for name in ("best_estimator_", "final_estimator_", "estimator_"):
        if hasattr(estimator, name):
            return _last_step(getattr(estimator, name))
    return estimator
