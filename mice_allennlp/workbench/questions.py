"""What the workbench asks of the models. A request's JSON goes in, and is checked here."""

from collections.abc import Callable, Mapping
from random import Random
from typing import Any

import numpy as np

from mice_allennlp import recording
from mice_allennlp.classifiers import Scorer, Target
from mice_allennlp.classifiers.self_check import checked_prediction
from mice_allennlp.common.errors import MiceError, quoted
from mice_allennlp.explainer import Explainer
from mice_allennlp.explanation import Explanation
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.text_pair import PAIR_KEYS
from mice_allennlp.text.words import word_spans

# None of these can name a file or a model.
_OPTIONS: dict[str, tuple[type, ...]] = {
    "contrast_label": (str, int),
    "contrast": (str,),
    "find": (str,),
    "protect": (str, list, dict),
    "only": (str, list, dict),
    "avoid": (str, list),
    "max_calls": (int,),
    "alternatives": (int,),
}
_MOST = {"max_calls": 5000, "alternatives": 10}


def description(explainer: Explainer) -> dict[str, Any]:
    """The shapes of row that the model takes: each one's keys, and the key that is edited."""
    task = explainer.task
    options = getattr(task, "options_key", None)
    row = {task.columns.get(key, key): ["a", "b"] if key == options else "" for key in task.keys}
    if task.kind == "classification" and task.field:
        row = {task.field: ""}
    shapes = [{"keys": list(row), "field": task.example(row).field}]
    pair = PAIR_KEYS[0]
    if (
        len(row) == 1
        and explainer._for_keys
        and explainer.classifier.signature(pair).task == "text_pair"
    ):
        is_nli = any(label.lower().startswith("entail") for label in task.labels)
        shapes.insert(0 if is_nli else 1, {"keys": list(pair), "field": pair[1]})
    return {
        "shapes": shapes,
        "options_key": task.columns.get(options or "", options),
        "labels": task.labels,
    }


def explaining(explainer: Explainer, body: Mapping[str, Any]) -> Callable[[], Explanation]:
    row = _row(body, _OPTIONS)
    options = {key: value for key, value in body.items() if key != "row" and value is not None}
    for key, value in options.items():
        if type(value) not in _OPTIONS[key]:
            kinds = " or ".join(kind.__name__ for kind in _OPTIONS[key])
            raise MiceError(f"{key} is of the type {type(value).__name__}. Give {kinds}.")
        if key in _MOST and value > _MOST[key]:
            raise MiceError(f"{key} is {value}, and the limit is {_MOST[key]}.")
    return lambda: explainer.explain(row, **options)


def scoring(explainer: Explainer, body: Mapping[str, Any]) -> Callable[[], dict[str, Any]]:
    row = _row(body, {})

    def scores() -> dict[str, Any]:
        example = _example(explainer, row)[1]
        found = checked_prediction(Scorer(explainer.classifier, example), example.text)
        return {
            "label": found.label,
            "probabilities": found.probs,
            "value": found.value,
            "others": found.others,
        }

    return scores


def ranking(explainer: Explainer, body: Mapping[str, Any]) -> Callable[[], dict[str, Any]]:
    row = _row(body, {})

    def words() -> dict[str, Any]:
        taker, example = _example(explainer, row)
        scorer, text, spans = (
            Scorer(explainer.classifier, example),
            example.text,
            word_spans(example.text),
        )
        found = scorer.prediction(text)
        target = Target(found.label, found.nearest(found.others))
        scores = (
            np.maximum(taker.masker.score(scorer, text, spans, target, Random(0)), 0)
            if spans
            else np.zeros(0)
        )
        scaled = (scores / max(scores.max(initial=0.0), 1e-30)).tolist()
        return {
            "words": [
                {**span._asdict(), "importance": each}
                for span, each in zip(spans, scaled, strict=True)
            ]
        }

    return words


def _row(body: Mapping[str, Any], options: Mapping[str, Any]) -> Any:
    if unknown := [key for key in body if key != "row" and key not in options]:
        raise MiceError(f"there is no option {quoted(unknown)}. Use {quoted(['row', *options])}.")
    if not isinstance(body.get("row"), (dict, str)):
        raise MiceError('the request has no row. Send {"row": {"text": "..."}}.')
    return body["row"]


def _example(explainer: Explainer, given: Any) -> tuple[Explainer, Example]:
    taker, row = explainer._taking(given)
    example = taker.task.example(row)
    if reason := recording.refusal(example):
        raise MiceError(reason)
    return taker, example
