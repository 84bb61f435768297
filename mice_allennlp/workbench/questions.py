"""What the workbench asks of the models. A request's JSON goes in, and is checked here."""

from collections.abc import Mapping
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from mice_allennlp.classifiers import Scorer, Target
from mice_allennlp.classifiers.self_check import checked_prediction
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.explainer import Explainer
from mice_allennlp.explaining.recipes import RECIPES
from mice_allennlp.explanation import Explanation
from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks.text_pair import PAIR_KEYS
from mice_allennlp.text.words import word_spans
from mice_allennlp.trials import recording
from mice_allennlp.workbench.reviewed_edit import plain

Body = Mapping[str, Any]

# None of these can name a file or a model.
_SEARCH_OPTIONS: dict[str, tuple[type, ...]] = {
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
    """The shapes of row that the model takes, each with its keys and the key that is edited."""
    task = explainer.task
    options = getattr(task, "options_key", None)
    row = {task.columns.get(key, key): ["a", "b"] if key == options else "" for key in task.keys}
    if task.kind == "classification" and task.field:
        row = {task.field: "", **dict(list(row.items())[1:])}
    shapes = [{"keys": list(row), "field": task.example(row).field}]
    if fixed := list(row)[len(task.text_keys) :]:
        shapes[0]["fixed"] = fixed
    if explainer.takes_pairs_too:
        pair, is_nli = PAIR_KEYS[0], any(x.lower().startswith("entail") for x in task.labels)
        shapes.insert(0 if is_nli else 1, {"keys": list(pair), "field": pair[1]})
    return {
        "shapes": shapes,
        "options_key": task.columns.get(options or "", options),
        "labels": task.labels,
        "finds": [x.name for x in RECIPES.values() if x.is_minimal or explainer.can_rewrite],
        "find": explainer.request.recipes[0].name,
    }


def explained(explainer: Explainer, body: Body, watch: Watch) -> Explanation:
    row, options = _row_and_options(body, _SEARCH_OPTIONS)
    if options.get("find") == explainer.request.recipes[0].name:  # The page names the default too.
        del options["find"]
    return explainer.explain(row, watch=watch, **options)


def scores(explainer: Explainer, body: Body, watch: Watch) -> dict[str, Any]:
    row, _ = _row_and_options(body, {})
    scorer = _scorer(explainer.for_row(row), row, watch)
    found = checked_prediction(scorer, text := scorer.example.text)
    record = recording.with_prediction(Explanation(), scorer)
    return {
        "label": found.label,
        "probabilities": found.probs,
        "value": found.value,
        "others": found.others,
        "read": [record.unread_until or 0, record.unread_from or len(text)],
        "characters": len(text),
    }


def words(explainer: Explainer, body: Body, watch: Watch) -> dict[str, Any]:
    """With `most`, only that many words, of those that the model reads."""
    row, options = _row_and_options(body, {"most": (int,)})
    scorer = _scorer(taker := explainer.for_row(row), row, watch)
    spans = read = word_spans(text := scorer.example.text)
    if "most" in options:
        start, end = scorer.classifier.read_span(scorer.example)
        read = [span for span in spans if start <= span.start and span.end <= end]
        spans = read[: options["most"]]
    found = scorer.prediction(text)
    target = Target(found.label, found.nearest(found.others))
    weights: Any = taker.masker.score(scorer, text, spans, target, Random(0)) if spans else []
    pairs = zip(spans, np.maximum(weights, 0) / max([*weights, 1e-30]), strict=True)
    return {
        "words": [{**span._asdict(), "importance": each} for span, each in pairs],
        "more": len(read) - len(spans),
    }


def row_of(about: Mapping[str, Any], record: Explanation) -> dict[str, Any]:
    """A record's texts under the keys of the served model, which need not be the run's."""
    for shape in about["shapes"]:
        fixed, others = shape.get("fixed", []), iter(record.context.values())
        texts = [key for key in shape["keys"] if key not in fixed]
        if len(texts) == 1 + len(record.context):
            row = {key: record.original if key == shape["field"] else next(others) for key in texts}
            return row | {k: record.input[at] for k in fixed if (at := find_key(record.input, [k]))}
    return {**record.context, record.field or "text": record.original}


def corrected(
    about: Body, record: Explanation, explainer: Explainer, body: Body, watch: Watch
) -> Explanation:
    if not isinstance(text := body.get("text"), str):
        raise MiceError('the request has no text. Send {"text": "..."}.')
    return explainer.judged(row_of(about, record), text, record.contrast_label, watch)


def another(
    about: Body, record: Explanation, explainer: Explainer, body: Body, watch: Watch
) -> str | None:
    """A flip that is not garbled and was not `shown`: one that the run stored, or a new one."""
    if not isinstance(shown := body.get("shown", []), list):
        raise MiceError("shown is no list. Give the edited texts that you have seen.")
    marks = {key: record.input[key] for key in ("protect", "only") if key in record.input}
    row: Body = marks | row_of(about, record)
    seen = {plain(str(text)) for text in (record.edited, *shown)}

    def first_new(found: Explanation) -> str | None:
        edits = [vars(found), *found.alternatives] if found.flipped else []
        texts = (each["edited"] for each in edits if each.get("verdict") != "garbled")
        return next((text for text in texts if plain(text) not in seen), None)

    unlike, taker = tuple(map(str, (record.edited, *shown))), explainer.for_row(row)
    request = taker.request.overridden(contrast_label=record.contrast_label, alternatives=0)
    request = replace(request, find=record.find or request.find, unlike=unlike)
    return first_new(record) or first_new(taker.records(taker.read(row), request, watch)[0])


def _row_and_options(body: Body, kinds: Mapping[str, tuple[type, ...]]) -> tuple[Any, dict]:
    if unknown := [key for key in body if key != "row" and key not in kinds]:
        raise MiceError(f"there is no option {quoted(unknown)}. Use {quoted(['row', *kinds])}.")
    if not isinstance(body.get("row"), (dict, str)):
        raise MiceError('the request has no row. Send {"row": {"text": "..."}}.')
    options = {key: value for key, value in body.items() if key != "row" and value is not None}
    for key, value in options.items():
        if type(value) not in kinds[key]:
            names = " or ".join(kind.__name__ for kind in kinds[key])
            raise MiceError(f"{key} is of the type {type(value).__name__}. Give {names}.")
        if key in _MOST and value > _MOST[key]:
            raise MiceError(f"{key} is {value}, and the limit is {_MOST[key]}.")
    return body["row"], options


def _scorer(explainer: Explainer, row: Any, watch: Watch) -> Scorer:
    example = explainer.read(row).example
    if reason := recording.refusal(example):
        raise MiceError(reason)
    return Scorer(explainer.classifier, example, watch=watch)
