from typing import Any, List, Optional

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from mice_allennlp.classifiers.classifier import Classifier
from mice_allennlp.classifiers.scikit_learn import SklearnClassifier
from mice_allennlp.engines.devices import torch_device
from mice_allennlp.engines.pretrained import loading
from mice_allennlp.messages.extras import extra


@Classifier.register("setfit", constructor="from_pretrained")
class SetFitClassifier(SklearnClassifier):
    """
    A SetFit model. Its `predict` decides the label. Registered as `setfit`.

    # Parameters

    path : its name on the hub, or its folder. Its head is a pickle, and can run any code.
    labels : names for the columns of a multi-label model. Default: its own.
    trust_remote_code : whether Python code that comes with its encoder may run.
    """

    def __init__(
        self,
        model: Any,
        labels: Optional[List[str]] = None,
        batch_size: int = 32,
        threshold: Any = None,
    ) -> None:
        if model.multi_target_strategy or getattr(model.model_head, "multitarget", False):
            labels = labels or model.labels
        super().__init__(_Estimator(model), labels, batch_size, threshold)

    @classmethod
    def from_pretrained(
        cls,
        path: str,
        labels: Optional[List[str]] = None,
        batch_size: int = 32,
        threshold: Any = None,
        trust_remote_code: bool = False,
        cuda_device: int = -1,
    ) -> "SetFitClassifier":
        setfit = extra("setfit", "setfit")
        with loading(path, "predictor") as source:
            model = setfit.SetFitModel.from_pretrained(
                source, device=str(torch_device(cuda_device)), trust_remote_code=trust_remote_code
            )
        return cls(model, labels, batch_size, threshold)


class _Estimator(BaseEstimator):
    """A `SetFitModel` with scikit-learn's interface."""

    def __init__(self, model: Any) -> None:
        self.model = model

    @property
    def classes_(self) -> Any:
        """A head that was fitted on numbers gives positions in the model's labels."""
        head, names = self.model.model_head, self.model.labels
        own = range(head.out_features) if self.model.has_differentiable_head else head.classes_
        if isinstance(own, list):  # A multi-output head has classes for each label.
            return own
        return np.array([names[int(c)] if names and not isinstance(c, str) else c for c in own])

    def predict(self, texts: list[str]) -> Any:
        return self.model.predict(texts, as_numpy=True, show_progress_bar=False)

    @available_if(lambda self: hasattr(self.model.model_head, "predict_proba"))
    def predict_proba(self, texts: list[str]) -> np.ndarray:
        probs = self.model.predict_proba(texts, as_numpy=True, show_progress_bar=False)
        return probs[..., -1] if probs.ndim == 3 else probs
