"""Filling in a record's fields, for our own edits and for those made elsewhere."""

import logging
from collections.abc import Callable
from dataclasses import replace
from heapq import nlargest
from typing import Any

from mice_allennlp.classifiers import Scorer
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.classifiers.self_check import WrongAnswers, checked_prediction
from mice_allennlp.concurrency.lazy import NotLoaded
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.json_values import clipped
from mice_allennlp.files.paths import without_folders
from mice_allennlp.labels.multi_label import Switch, opposite
from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.messages.errors import describe
from mice_allennlp.tasks import Example, Row
from mice_allennlp.tasks.case import Case
from mice_allennlp.tasks.task import characters
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.words import minimality

logger = logging.getLogger(__name__)

MAX_ROW_CHARACTERS, SHOWN_CHARACTERS = 200_000, 1000
# A flip is narrow if its label leads the next by less. With two labels, that is under 0.6.
NARROW_LEAD = 0.2
FEW_LABELS = 10


def refusal(example: Example) -> str | None:
    """Why a row is skipped without a look from the predictor, if it is."""
    if (size := characters(example)) > MAX_ROW_CHARACTERS:
        return (
            f"the row has {size:,} characters, and the limit is {MAX_ROW_CHARACTERS:,}. "
            "Cut it to the part that the predictor reads."
        )
    return None if example.text.strip() else "the text is empty."


def already_gives(label: str) -> str:
    return f'the predictor already gives "{label}".'


def record_of(case: Case) -> Explanation:
    return new_record(case.row, case.index, case.example, case.gold_label)


def new_record(
    row: Row, index: int, example: Example | None = None, gold_label: str | None = None
) -> Explanation:
    key = find_key(row, ["id"])
    record = Explanation(index=index, id=row[key] if key else None, input=dict(row))
    if example is None:
        return record
    record = replace(
        record,
        field=example.field,
        original=example.text,
        context={key: value for key, value in example.inputs.items() if key != example.key},
        gold_label=gold_label,
        options_key=example.options_key,
    )
    if characters(example) <= MAX_ROW_CHARACTERS:
        return record
    # The row is skipped, and its start is enough to find it in the user's file.
    return replace(
        record,
        original=clipped(record.original, SHOWN_CHARACTERS),
        input={key: clipped(value, SHOWN_CHARACTERS) for key, value in record.input.items()},
        context={key: clipped(value, SHOWN_CHARACTERS) for key, value in record.context.items()},
    )


def with_prediction(record: Explanation, scorer: Scorer) -> Explanation:
    text = scorer.example.text
    start, end = scorer.watch.call(scorer.classifier.read_span, scorer.example)
    return replace(
        with_original(record, checked_prediction(scorer, text)),
        unread_until=start if text[:start].strip() else None,
        unread_from=end if text[end:].strip() else None,
    )


def with_original(record: Explanation, before: Prediction) -> Explanation:
    return replace(
        record,
        original_label=before.label,
        original_probs=before.probs,
        original_value=before.value,
        thresholds=before.head.thresholds,
    )


def with_contrast(record: Explanation, label: str, gold: set[str] | None = None) -> Explanation:
    """For a multi-label model, the label in question also settles the original and the gold one."""
    record = replace(record, contrast_label=label)
    if not record.thresholds:
        return record
    other = opposite(label, record.thresholds)
    on, off = (label, other) if label in record.thresholds else (other, label)
    gold_label = None if gold is None else on if on in gold else off
    return replace(record, original_label=other, gold_label=gold_label)


def scored_fields(edit: Edit, after: Prediction, label: str) -> dict[str, Any]:
    """Those that need no judge. `label` is the contrast label."""
    is_label = after.gives(label) and after.value is None
    return {
        "edited": edit.text,
        "changes": [
            {"start": c.start, "end": c.end, "old": c.span.of(edit.original), "new": c.new}
            for c in edit.changes
        ],
        "edited_probs": after.probs,
        "minimality": minimality(edit.original, edit.text),
        "narrow": after.lead(label) < NARROW_LEAD if is_label else None,
        **({} if after.value is None else {"edited_value": after.value}),
    }


def with_edit(
    record: Explanation, edit: Edit, after: Prediction, label: str, gold: set[str] | None = None
) -> Explanation:
    """For an edit that no search made."""
    status = "flipped" if after.gives(label) else "not_flipped"
    scored = scored_fields(edit, after, label)
    return replace(with_contrast(record, label, gold), status=status, **scored)


def with_few_labels(record: Explanation, *wanted: str | None) -> Explanation:
    """With the scores of the likeliest labels, of those that it names, and of those `wanted`."""
    before, after = record.original_probs or {}, record.edited_probs or {}
    if len(before) <= FEW_LABELS:
        return record
    named = (*wanted, record.gold_label, record.original_label, record.contrast_label)
    kept = {Switch.named(name, before).label for name in filter(None, named)}
    kept.update(nlargest(FEW_LABELS, before, lambda x: max(before[x], after.get(x, 0))))

    def few(scores: dict[str, float] | None) -> dict[str, float] | None:
        return scores and {label: score for label, score in scores.items() if label in kept}

    return replace(
        record,
        original_probs=few(before),
        edited_probs=few(record.edited_probs),
        thresholds=few(record.thresholds),
    )


def with_costs(record: Explanation, scorer: Scorer, started: float) -> Explanation:
    """`started` is by the scorer's watch."""
    return replace(record, predictor_calls=scorer.calls, seconds=scorer.watch.seconds - started)


def or_error(work: Callable[[], list[Explanation]], record: Explanation) -> list[Explanation]:
    """One row's failure becomes its record, so that the run goes on."""
    try:
        return work()
    except (WrongAnswers, NotLoaded):
        raise
    except Exception as error:
        logger.info("Row %d failed", record.index, exc_info=True)
        return [replace(record, status="error", message=without_folders(describe(error)))]
