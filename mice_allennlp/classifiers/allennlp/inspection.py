"""Working out from an AllenNLP predictor which inputs it takes and which output to read."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args, get_origin

import torch
from allennlp.data import DatasetReader, Instance, Token
from allennlp.data.tokenizers import SpacyTokenizer
from allennlp.predictors import Predictor

from mice_allennlp.classifiers.classifier import probe_value
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, describe, quoted

LOGIT_OUTPUTS = ("logits", "label_logits")
PROBABILITY_OUTPUTS = ("probs", "label_probs", "class_probabilities")
_MISFITS = (NotImplementedError, TypeError, KeyError, AttributeError, AssertionError)

ToInstance = Callable[[Mapping[str, Any]], Instance]


class _Probe(dict):
    """A row that has whatever key it is asked for."""

    def __missing__(self, key: str) -> Any:
        return self.setdefault(key, probe_value(key))


def find_inputs(
    predictor: Predictor, reader: DatasetReader, keys: list[str] | None
) -> tuple[list[str], ToInstance]:
    """The input keys, and the way from them to an instance: the predictor's, or the reader's."""

    def by_predictor(inputs: Mapping[str, Any]) -> Instance:
        return predictor._json_to_instance(dict(inputs))

    def by_reader(inputs: Mapping[str, Any]) -> Instance:
        return reader.text_to_instance(
            **{key: _as_annotated(value, annotations.get(key)) for key, value in inputs.items()}
        )

    try:
        probe = _Probe({key: probe_value(key) for key in keys or ()})
        predictor._json_to_instance(probe)
        return keys or list(probe), by_predictor
    except _MISFITS as error:
        cause = describe(error)
    # The model has no predictor, or its default one was written for another reader.
    parameters = inspect.signature(reader.text_to_instance).parameters.values()
    annotations = {p.name: p.annotation for p in parameters}
    keys = keys or [
        p.name for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD
    ]
    try:
        by_reader({key: probe_value(key) for key in keys})
    except (*_MISFITS, ValueError) as error:
        raise MiceError(
            f"cannot tell which inputs the model takes ({cause}). Name its Predictor with "
            f"{option('classifier.predictor', 'NAME')}, or set classifier.keys to a row's keys."
        ) from error
    return keys, by_reader


def _as_annotated(value: Any, annotation: Any) -> Any:
    """A reader that takes a list of tokens would take a text for a list of letters."""
    if not (isinstance(value, str) and get_origin(annotation) in (list, Sequence)):
        return value
    tokens = SpacyTokenizer(pos_tags=False).tokenize(value)
    return tokens if get_args(annotation) == (Token,) else [token.text for token in tokens]


def find_output(model_name: str, outputs: Mapping[str, Any], chosen: str | None) -> str:
    """The key of the class scores among a model's outputs for a batch of one."""
    tensors = {key: value for key, value in outputs.items() if torch.is_tensor(value)}
    if chosen is not None and chosen not in tensors:
        raise MiceError(f'no output "{chosen}". Set classifier.output to one of {quoted(tensors)}.')
    names = [chosen] if chosen else [*LOGIT_OUTPUTS, *PROBABILITY_OUTPUTS]
    found = [name for name in names if name in tensors]
    if not found:
        raise MiceError(
            f"{model_name} gives {quoted(outputs)}, and none is known to hold class scores. "
            "If it is a classifier, set classifier.output to the one that does."
        )
    if tensors[found[0]].dim() != 2 or tensors[found[0]].size(1) < 2:
        raise MiceError(
            f"{model_name} is not a classifier: it does not choose one of several labels for "
            "the whole input. Give a classification, text-pair or multiple-choice model."
        )
    for name in () if chosen else [name for name in PROBABILITY_OUTPUTS if name in tensors]:
        if (tensors[name] >= 0).all() and not are_probabilities(tensors[name]):
            raise MiceError(
                f'{model_name} looks like a multi-label model: its "{name}" do not sum to 1. Give '
                "a model that chooses one label, or set classifier.output to its logits if it does."
            )
    first, *others = (as_logits(tensors[name]).softmax(-1) for name in found)
    if any(o.shape != first.shape or not torch.allclose(o, first, atol=1e-3) for o in others):
        raise MiceError(
            f"the outputs {quoted(found)} disagree. Set classifier.output to the one to explain."
        )
    return found[0]


def are_probabilities(scores: torch.Tensor) -> bool:
    return bool((scores >= 0).all() and ((scores.sum(-1) - 1).abs() < 1e-3).all())


def as_logits(scores: torch.Tensor) -> torch.Tensor:
    return scores.clamp(min=1e-30).log() if are_probabilities(scores) else scores
