"""The one way to a `Classifier`, for the command, for Python and for Stage 1."""

import copy
import inspect
import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from allennlp.common.from_params import infer_constructor_params
from allennlp.predictors import Predictor

from mice_allennlp.classifiers.allennlp import AllenNlpClassifier
from mice_allennlp.classifiers.classifier import Classifier
from mice_allennlp.classifiers.function import CallableClassifier
from mice_allennlp.classifiers.huggingface import pipelines
from mice_allennlp.classifiers.huggingface.source import InMemory, id2label_of, is_transformer
from mice_allennlp.classifiers.huggingface.zero_shot import entailment_index
from mice_allennlp.classifiers.scikit_learn import SUFFIXES, SklearnClassifier
from mice_allennlp.classifiers.self_check import checked
from mice_allennlp.classifiers.setfit import SetFitClassifier
from mice_allennlp.components import (
    Config,
    build,
    parameters,
    registered,
    resolved,
    without_defaults,
)
from mice_allennlp.concurrency.watch import Stopped, Watch
from mice_allennlp.engines.batching import Batcher
from mice_allennlp.engines.devices import choose_cuda_device, where_it_fits
from mice_allennlp.files.archives import is_archive
from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError, at, quoted
from mice_allennlp.messages.ranges import require_at_least

_FUNCTION = re.compile(r"[\w.]+:[\w.]+")


def load_classifier(
    config: Mapping[str, Any],
    cuda_device: int | None = None,
    loaded: Any = None,
    labels: Sequence[str] | None = None,
    timeout: float = 0,
) -> Classifier:
    """
    From `config` alone; or from a model that is `loaded` already, under `config`'s settings.
    It must pass the self-check, within `timeout` seconds.
    """
    build_on = partial(_built, config, loaded=loaded, labels=labels)
    classifier = where_it_fits(build_on, "The predictor", choose_cuda_device(cuda_device))
    with at(config.get("path", "predictor")):
        try:
            return Watch(timeout, may_hang=True).call(checked, classifier)
        except Stopped:
            raise MiceError(
                f"it did not score a short text in {timeout} seconds. "
                f"Check it, or raise {either('--row-timeout', 'row_timeout')}."
            ) from None


def _built(
    config: Mapping[str, Any], device: int, loaded: Any, labels: Sequence[str] | None
) -> Classifier:
    labelled = config if labels is None else {**config, "labels": [str(each) for each in labels]}
    if loaded is None:
        takes_labels = "labels" in parameters(Classifier, typed(config)["type"], "classifier")
        config = typed(labelled if takes_labels else config)
        resolved(Classifier, config, "classifier")
        return build(Classifier, config, "classifier", cuda_device=device)
    if isinstance(loaded, (Classifier, Predictor)):
        wrap: Any = _adjusted if isinstance(loaded, Classifier) else AllenNlpClassifier
        return _wrapped(wrap, loaded, {k: v for k, v in config.items() if k != "labels"})
    if isinstance(loaded, tuple) or is_transformer(loaded):
        return _from_transformers(loaded, labelled)
    if pipelines.is_a(loaded, "Pipeline"):
        # A run's config spells out its defaults as null, and they must not hide a pipeline's own.
        chosen = {key: value for key, value in labelled.items() if value is not None}
        settings = pipelines.settings_of(loaded) | chosen
        parts = _from_transformers((loaded.model, loaded.tokenizer), settings)
        return pipelines.tied_to(loaded, parts, labelled)
    if hasattr(loaded, "model_body") and hasattr(loaded, "model_head"):
        return _wrapped(SetFitClassifier, loaded, labelled)
    if callable(loaded):
        return _wrapped(CallableClassifier, loaded, labelled)
    if hasattr(loaded, "predict"):
        return _wrapped(SklearnClassifier, loaded, labelled)
    raise MiceError(
        f"cannot explain a {type(loaded).__name__}. Give a path, a name, a Predictor, a "
        "pipeline, a (model, tokenizer), a scikit-learn model, or a function."
    )


def _from_transformers(parts: Any, config: Mapping[str, Any]) -> Classifier:
    if not isinstance(parts, tuple) or len(parts) != 2 or not is_transformer(parts[0]):
        raise MiceError("give a transformers model and its tokenizer: load((model, tokenizer)).")
    source = InMemory(*parts)
    kind = config.get("type") or _kind({**config, "path": source})
    return _wrapped(registered(Classifier, kind, "classifier")[0], source, config)


def typed(config: Mapping[str, Any]) -> Config:
    """With the `type` that its `path` and its other settings imply."""
    if "type" in config:
        return dict(config)
    if "path" not in config:
        raise MiceError("classifier.path is not set. Give an archive or a Hugging Face model.")
    return {"type": _kind(config), **config}


def _kind(config: Mapping[str, Any]) -> str:
    path = config["path"] if isinstance(config["path"], str) else str(config["path"])
    if "endpoint" in config:
        return "chat"
    if "prompt" in config:
        return "prompted"
    if not isinstance(path, InMemory):
        if path.lower().endswith(SUFFIXES):
            return "sklearn"
        if _FUNCTION.fullmatch(path) and not Path(path).exists():
            return "callable"
        if is_archive(path):
            return "archive"
    is_nli = config.get("labels") and entailment_index(id2label_of(path)) is not None
    return "zero_shot" if is_nli or "template" in config else "huggingface"


def task_config(
    given: Mapping[str, Any], classifier: Classifier, row_keys: Collection[str]
) -> Config:
    """Adds what the classifier knows about its task."""
    named = [*row_keys, *(given.get("keys") or ())]
    signature = classifier.signature(named)
    if given.get("type") == "classification" and signature.task == "text_pair":
        signature = classifier.signature(())  # One text, though the row holds a pair.
    known = {"type": signature.task, "keys": signature.keys, "labels": signature.labels}
    known |= classifier.output_head.task_settings
    chosen = {key: value for key, value in given.items() if value is not None}
    return known | chosen | classifier.task_settings(chosen)


def _wrapped(wrap: Any, loaded: Any, config: Mapping[str, Any]) -> Classifier:
    """`wrap` takes the loaded model first, and then its settings."""
    own = inspect.signature(wrap).parameters
    found = infer_constructor_params(wrap) if isinstance(wrap, type) else own
    known = [x for x in found if x not in (next(iter(own)), "self", "kwargs", "cuda_device")]
    if "type" in config:
        config = without_defaults(Classifier, config, "classifier")
    # A config with a `path`, such as a run's, also tells how to load what has been loaded already.
    unknown = [key for key in config if key not in (*known, "type")]
    if unknown and "path" not in config:
        raise MiceError(
            f"classifier: {quoted(unknown)} cannot be set on a model that is loaded already. "
            f"Give its path in its place, or set only {quoted(known)}."
        )
    return wrap(loaded, **{key: value for key, value in config.items() if key in known})


def _adjusted(
    classifier: Classifier, batch_size: int | None = None, screening: bool | None = None
) -> Classifier:
    """A shallow copy where a setting is given, so that the caller's object stays as it was."""
    if batch_size is None and screening is None:
        return classifier
    require_at_least(1, "classifier", batch_size=batch_size)
    adjusted = copy.copy(classifier)
    if batch_size is not None:
        adjusted.batcher = Batcher(batch_size, classifier.batcher.padding)
    if screening is not None:
        adjusted.screening = screening
    return adjusted
