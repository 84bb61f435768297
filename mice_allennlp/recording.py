"""What explaining a row and scoring someone's edit of it have in common."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from allennlp.common.util import SigTermReceived

from mice_allennlp.classifiers import Scorer
from mice_allennlp.edits import Edit
from mice_allennlp.errors import describe
from mice_allennlp.explanation import Explanation
from mice_allennlp.metrics import EditMetric
from mice_allennlp.tasks import Example, Row, Task
from mice_allennlp.tasks.task import find_key
from mice_allennlp.words import minimality

logger = logging.getLogger(__name__)

MAX_ROW_CHARACTERS = 200_000


def refusal(example: Example) -> str | None:
    """Why a row is skipped without a look from the predictor, if it is."""
    size = sum(len(str(value)) for value in example.inputs.values())
    if size > MAX_ROW_CHARACTERS:
        return (
            f"the row has {size:,} characters, and the limit is {MAX_ROW_CHARACTERS:,}. "
            "Cut it to the part that the predictor reads."
        )
    return None if example.text.strip() else "the text is empty."


def blank_record(row: Row, index: int) -> Explanation:
    key = find_key(row, ["id"])
    return Explanation(index=index, id=row[key] if key else None, input=dict(row))


def described(record: Explanation, task: Task, row: Row, example: Example) -> Explanation:
    return replace(
        record,
        field=example.field,
        original=example.text,
        context={key: value for key, value in example.inputs.items() if key != example.key},
        gold_label=task.gold_label(row, example),
        message=refusal(example),
    )


def predicted(record: Explanation, scorer: Scorer) -> Explanation:
    text = scorer.example.text
    probs = probabilities(scorer, text)
    read = scorer.classifier.read_length(scorer.example)
    return replace(
        record,
        original_label=by_probability(probs)[0],
        original_probs=probs,
        unread_from=read if text[read:].strip() else None,
    )


def probabilities(scorer: Scorer, text: str) -> dict[str, float]:
    probs = np.exp(scorer.log_probs([text])[0]).tolist()
    return dict(zip(scorer.example.labels, probs, strict=True))


def by_probability(probs: Mapping[str, float]) -> list[str]:
    return sorted(probs, key=lambda label: -probs[label])


def edit_fields(edit: Edit, scorer: Scorer) -> dict[str, Any]:
    """The fields that describe one edit: a record's own, or one of its `alternatives`."""
    return {
        "edited": edit.text,
        "changes": [
            {"start": c.start, "end": c.end, "old": c.span.of(edit.original), "new": c.new}
            for c in edit.changes
        ],
        "edited_probs": probabilities(scorer, edit.text),
        "minimality": minimality(edit.original, edit.text),
    }


def finished(
    record: Explanation, scorer: Scorer, started: float, metrics: Mapping[str, EditMetric]
) -> Explanation:
    """Adds the cost, and then the metrics, whose time is no part of it."""
    record = replace(record, predictor_calls=scorer.calls, seconds=time.perf_counter() - started)
    scores = {name: metric.score(record) for name, metric in metrics.items()}
    return replace(record, metrics={k: v for k, v in scores.items() if v is not None})


def or_error(work: Callable[[], list[Explanation]], record: Explanation) -> list[Explanation]:
    """One row's failure becomes its record, so that the run goes on."""
    try:
        return work()
    except SigTermReceived:
        raise
    except Exception as error:
        logger.info("Row %d failed", record.index, exc_info=True)
        return [replace(record, status="error", message=describe(error))]
