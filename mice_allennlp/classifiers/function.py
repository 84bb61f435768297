import os
import reprlib
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, List, Optional

import numpy as np
import torch
from scipy.special import logit

from mice_allennlp.classifiers.classifier import PROBE_TEXT, Classifier, Signature
from mice_allennlp.classifiers.embedding_hooks import to_numpy
from mice_allennlp.classifiers.heads import Head, OneOutputHead, head_for, one_output_head
from mice_allennlp.labels.names import fold
from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, quoted, reported_as
from mice_allennlp.tasks import Example

_LEAST, _NEAR_ONE = 1e-40, 1 - 1e-15


@Classifier.register("callable", constructor="from_name")
class CallableClassifier(Classifier):
    """
    Any function from a list of texts to their probabilities, in a list or by label, or to their
    labels. Registered as `callable`.

    # Parameters

    function : the function. In a config, `path` names it as `module:attribute`.
    labels : the names of its columns. Default: the `classes_` of the scikit-learn estimator
        whose method it is, or the keys of the dicts that it returns.
    multi_label : whether each column is a probability of its own.
    threshold : with `multi_label`, the probability that turns a label on. Without, the function
        gives one number for a text, and this is the value to cross.
    """

    def __init__(
        self,
        function: Callable[[list[str]], Any],
        labels: Optional[Sequence[str]] = None,
        batch_size: int = 64,
        multi_label: bool = False,
        threshold: Any = None,
    ) -> None:
        super().__init__(batch_size)
        self.function, self._deciding_by = function, (multi_label, threshold)
        if threshold is not None and not multi_label:
            self.output_head = one_output_head(threshold, labels)
            return
        if labels is None:
            labels = getattr(getattr(function, "__self__", None), "classes_", None)
        if labels is not None:
            self.output_head = head_for(labels, multi_label, threshold)

    @cached_property
    def output_head(self) -> Head:  # type: ignore[override]
        """Where no labels are given. It is first read in the self-check, under a time limit."""
        fix = f"Pass {option('classifier.labels', ['A', 'B'])}."
        with reported_as("the function fails on a made-up text, so its labels are unknown", fix):
            given = self.function([PROBE_TEXT])
        if not _are_dicts(given):
            raise MiceError(f"a function does not name its labels, unless it returns dicts. {fix}")
        return head_for(list(given[0]), *self._deciding_by)

    @property
    def labels(self) -> list[str]:
        return self.output_head.labels

    @classmethod
    def from_name(
        cls,
        path: str,
        labels: Optional[List[str]] = None,
        batch_size: int = 64,
        multi_label: bool = False,
        threshold: Any = None,
    ) -> "CallableClassifier":
        if os.getcwd() not in sys.path:  # A command, unlike `python`, does not look here.
            sys.path.append(os.getcwd())
        with reported_as(f"{path}: cannot import it", "Write it as module:attribute."):
            function = resolve_name(path)
        if not callable(function):
            raise MiceError(
                f"{path}: this {type(function).__name__} is no function. Name one that takes a "
                f"list of texts. It may be a method, as in {path}.predict_proba."
            )
        return cls(function, labels, batch_size, multi_label, threshold)

    def signature(self, row_keys: Collection[str]) -> Signature:
        return Signature("classification", ["text"], self.labels)

    def argument(self, examples: Sequence[Example]) -> Any:
        """What the model is called with."""
        return [example.text for example in examples]

    def logits(self, examples: Sequence[Example]) -> np.ndarray:
        given = self.function(self.argument(examples))
        given = to_numpy(given) if torch.is_tensor(given) else given
        if isinstance(self.output_head, OneOutputHead):
            numbers = _numbers(given)
            if numbers.size != len(examples):
                raise _refusal("one number for each text, since it has a threshold", given)
            return self.output_head.logits(numbers.reshape(-1, 1))
        if _are_dicts(given):
            given = [self._in_order(scores) for scores in given]
        elif (chosen := self._chosen(given, len(examples))) is not None:
            self.has_probabilities = False
            return np.log(np.maximum(np.eye(len(self.labels))[chosen], _LEAST))
        probs, shape = _numbers(given), (len(examples), len(self.labels))
        wanted = f"one row of {shape[1]} probabilities for each text"
        if self.output_head.thresholds:
            if probs.shape != shape or (probs < 0).any() or (probs > 1).any():
                raise _refusal(wanted, given)
            return logit(np.clip(probs, _LEAST, _NEAR_ONE))
        if probs.shape != shape or (probs < 0).any() or not np.allclose(probs.sum(1), 1, atol=0.01):
            fix = f" If its labels do not compete, pass {option('classifier.multi_label', True)}."
            may_be_multi_label = probs.shape == shape and ((probs >= 0) & (probs <= 1)).all()
            wanted += f", summing to 1; or one of {quoted(self.labels)}"
            raise _refusal(wanted, given, fix if may_be_multi_label else "")
        return np.log(np.maximum(probs, _LEAST))

    def _in_order(self, scores: Mapping[Any, Any]) -> list[Any]:
        named = {str(key): score for key, score in scores.items()}
        keys = [x if x in named else find_key(named, [x]) for x in self.labels]
        if len(keys) != len(named) or {*keys} != named.keys():
            raise _refusal(f"a score for each of {quoted(self.labels)}, and for no other", scores)
        return [named[str(key)] for key in keys]

    def _chosen(self, given: Any, count: int) -> list[int] | None:
        """The labels' positions, if the function gave a label for each text."""
        items = np.asarray(given, dtype=object)
        if items.shape != (count,) or self.output_head.thresholds:
            return None
        names = [fold(label) for label in self.labels]
        is_labels = all(fold(item) in names for item in items)
        return [names.index(fold(item)) for item in items] if is_labels else None


def _are_dicts(given: Any) -> bool:
    """Of scores. A transformers pipeline's hold a label too."""
    if not isinstance(given, Sequence) or not all(isinstance(each, Mapping) for each in given):
        return False
    return bool(given) and not any(isinstance(score, str) for score in given[0].values())


def _numbers(given: Any) -> np.ndarray:
    try:
        return np.asarray(given, dtype=float)
    except (TypeError, ValueError, KeyError):
        return np.zeros(0)


def _refusal(wanted: str, given: Any, fix: str = "") -> MiceError:
    return MiceError(f"the function must return {wanted}. It gave {reprlib.repr(given)}.{fix}")
