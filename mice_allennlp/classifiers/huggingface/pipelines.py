"""A transformers pipeline as a predictor: how it was made, and what its own call answers."""

import copy
import reprlib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from scipy.special import expit

from mice_allennlp.classifiers.classifier import Classifier, OwnAnswer
from mice_allennlp.classifiers.heads import Head, OneOutputHead
from mice_allennlp.classifiers.huggingface.sequence import HuggingFaceClassifier
from mice_allennlp.classifiers.huggingface.zero_shot import ZeroShotClassifier
from mice_allennlp.classifiers.self_check import GIVE_A_FUNCTION, WrongAnswers
from mice_allennlp.components import Config
from mice_allennlp.tasks import Example

_ZERO_SHOT = {
    "candidate_labels": "labels",
    "hypothesis_template": "template",
    "multi_label": "multi_label",
}


def settings_of(pipeline: Any) -> Config:
    """What it was made with. Transformers offers no public way to read that."""
    reading, deciding = dict(pipeline._preprocess_params), pipeline._postprocess_params
    if is_a(pipeline, "ZeroShotClassificationPipeline"):
        made = {_ZERO_SHOT[k]: v for k, v in {**reading, **deciding}.items() if k in _ZERO_SHOT}
        return {"type": "zero_shot", **made}
    if not is_a(pipeline, "TextClassificationPipeline"):
        return {}
    if reading.get("padding") and "max_length" in reading:  # Then that length cuts nothing.
        reading.setdefault("truncation", False)
    settings = {"max_length": reading.pop("max_length", None), "tokenizer_args": reading}
    if (function := _named_function(pipeline)) in ("sigmoid", "softmax"):
        settings["multi_label"] = function == "sigmoid"
    return settings


def tied_to(pipeline: Any, classifier: Classifier, overrides: Mapping[str, Any]) -> Classifier:
    """`classifier`, which was built from the pipeline's parts, with the pipeline as its check."""
    if not isinstance(classifier, HuggingFaceClassifier):
        return classifier
    # A call changes a tokenizer's state, so it is made on our copies.
    twin = copy.copy(pipeline)
    twin.model, twin.tokenizer = classifier.model, classifier.tokenizer
    classifier.own_call_is_stock = type(pipeline).__module__.startswith("transformers.")
    if isinstance(classifier, ZeroShotClassifier):
        if is_a(pipeline, "ZeroShotClassificationPipeline") and "max_length" not in overrides:
            classifier.own_call = partial(_zero_shot_answer, twin, classifier)
    elif is_a(pipeline, "TextClassificationPipeline"):
        head, function = classifier.output_head, _function(pipeline)
        if isinstance(head, OneOutputHead) and function == "sigmoid" and 0 < head.threshold < 1:
            classifier.output_head = replace(head, after_sigmoid=True)
        options = dict(overrides.get("tokenizer_args") or {})
        if overrides.get("max_length"):
            options |= {"max_length": overrides["max_length"], "truncation": True}
        if classifier.own_call_is_stock:  # A subclass may not take these.
            options |= {"top_k": None, "function_to_apply": _function_of(classifier.output_head)}
        function = options.get("function_to_apply", function)
        classifier.own_call = partial(_answer, twin, classifier, options, function)
    return classifier


def is_a(loaded: Any, kind: str) -> bool:
    """By its bases' names, since importing transformers' pipelines takes seconds."""
    return any(
        base.__name__ == kind and base.__module__.startswith("transformers.pipelines.")
        for base in type(loaded).__mro__
    )


def _named_function(pipeline: Any) -> str | None:
    function = pipeline._postprocess_params.get("function_to_apply")
    return getattr(function, "value", function)


def _function(pipeline: Any) -> str:
    """What turns its logits into scores."""
    config = pipeline.model.config
    is_sigmoid = config.problem_type == "multi_label_classification" or config.num_labels == 1
    usual = "none" if config.problem_type == "regression" else "sigmoid" if is_sigmoid else None
    return _named_function(pipeline) or usual or "softmax"


def _function_of(head: Head) -> str:
    """The same for our scores. The user's settings may choose another than the pipeline's."""
    if isinstance(head, OneOutputHead):
        return "sigmoid" if head.after_sigmoid else "none"
    return "sigmoid" if head.thresholds else "softmax"


def _answer(
    pipeline: Any, classifier: Any, options: Config, function: str, example: Example
) -> OwnAnswer:
    head = classifier.output_head
    first, *second = map(str, example.inputs.values())
    (found,) = pipeline([{"text": first, "text_pair": second[0]} if second else first], **options)
    scores = _scores_in(found, [*classifier.model.config.id2label.values()])
    best = max(scores, key=scores.__getitem__)
    are_comparable = function == _function_of(head)
    if not isinstance(head, OneOutputHead):
        return OwnAnswer(None if head.thresholds else best, scores if are_comparable else {})
    if are_comparable:
        return OwnAnswer(value=scores[best])
    return OwnAnswer(head.labels[int(scores[best] > expit(head.threshold))])


def _scores_in(found: Any, labels: list[str]) -> dict[str, float]:
    listed = found if isinstance(found, list) else [found]
    if not all(isinstance(e, dict) and e.get("label") in labels and "score" in e for e in listed):
        raise WrongAnswers(
            f"the pipeline gives {reprlib.repr(found)}, and not one of its model's labels with a "
            f"score. {GIVE_A_FUNCTION}"
        )
    return {each["label"]: float(each["score"]) for each in listed}


def _zero_shot_answer(pipeline: Any, classifier: Any, example: Example) -> OwnAnswer:
    found = pipeline(
        example.text,
        candidate_labels=classifier.labels,
        hypothesis_template=classifier.template,
        multi_label=bool(classifier.output_head.thresholds),
    )
    return OwnAnswer(probs=dict(zip(found["labels"], found["scores"], strict=True)))
