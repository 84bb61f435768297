"""Edited rows in the input's own columns, to train or test on."""

import logging
from collections.abc import Collection, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from mice_allennlp.common.advice import either
from mice_allennlp.common.atomic import replacing
from mice_allennlp.common.errors import MiceError, quoted, reported_as
from mice_allennlp.common.json_values import as_json
from mice_allennlp.explanation import Explanation
from mice_allennlp.reports.decisions import Decision, Decisions
from mice_allennlp.store.file_formats import WRITERS, as_text
from mice_allennlp.store.label_column import LabelColumn

logger = logging.getLogger(__name__)

OTHER_LABELS = ("keep", "contrast")


def check_format(file: str | PathLike) -> None:
    if Path(file).suffix.lower() not in WRITERS:
        raise MiceError(f"{file}: give a file that ends in one of {quoted(WRITERS)}.")


def export(
    path: Path,
    records: Iterable[Explanation],
    decisions: Decisions,
    column: LabelColumn,
    verdicts: Collection[str] | None = None,
    accepted: bool = False,
    other_labels: str | None = None,
) -> int:
    """Writes the flips, a probe's changes and what a person accepted. Returns how many."""
    if other_labels not in (None, *OTHER_LABELS):
        raise MiceError(f'other_labels is "{other_labels}". Use one of {quoted(OTHER_LABELS)}.')
    edits = [
        (record, made)
        for record in records
        if _is_wanted(record, made := decisions.on(record), accepted)
        and (not verdicts or record.verdict in verdicts)
    ]
    if not edits:
        raise MiceError(f"{path}: no edit of the run is of that kind, so nothing was written.")
    new = [(r, _new_label(r, made, column, other_labels == "contrast")) for r, made in edits]
    labels = _of_one_type(_cells(new, column, other_labels == "keep"))
    rows = [
        column.labelled(record, cell, label is not None)
        | {str(record.field): made.text or record.edited}
        for (record, made), (_, label), cell in zip(edits, new, labels, strict=True)
    ]
    with (
        replacing(path) as partial,
        reported_as(f"{path}: cannot write the rows so", "Use .jsonl."),
    ):
        WRITERS[path.suffix.lower()](partial, as_json(rows))
    if unlabelled := labels.count(None):
        flag = either("--other-labels keep or contrast", 'other_labels="keep" or "contrast"')
        logger.warning(
            "%d of the %d exported rows have no label, since an edit's true label is not known. %s",
            unlabelled,
            len(rows),
            "The input has none for them either."
            if other_labels
            else f"Label them in the workbench, or pass {flag}.",
        )
    return len(rows)


def _is_wanted(record: Explanation, made: Decision, accepted: bool) -> bool:
    if record.edited is None or made.decision == "rejected":
        return False
    if made.decision == "accepted":
        return True
    return not accepted and bool(record.flipped or record.probe or made.label or made.text)


def _new_label(
    record: Explanation, made: Decision, column: LabelColumn, or_contrast: bool
) -> str | None:
    """A verdict gives none: it is a model's opinion of one sentence."""
    if made.label is not None:
        return column.called(record, made.label)
    # The judge has not read a text that was corrected.
    if record.reader_label is not None and made.text in (None, record.edited):
        return column.called(record, record.reader_label)
    return record.contrast_label if or_contrast else None


def _cells(
    given: list[tuple[Explanation, str | None]], column: LabelColumn, keep: bool
) -> list[Any]:
    """With `keep`, a row that is given no label has its own."""
    if unspelled := {label for r, label in given if label and not column.can_spell(r, label)}:
        logger.warning(
            "The input's labels are numbers, and none stands for %s, so all are exported by name.",
            quoted(sorted(unspelled)),
        )
        return [label or (record.gold_label if keep else None) for record, label in given]
    return [
        column.cell(record, label) if label else column.own(record) if keep else None
        for record, label in given
    ]


def _of_one_type(labels: list[Any]) -> list[Any]:
    """The input itself may mix `1` and `"0"`, or `"good"` and `["bad"]`."""
    kinds = {type(label) for label in labels if label is not None}
    if len(kinds) < 2 or kinds == {int, float}:
        return labels
    if list in kinds:
        return [each if each is None or isinstance(each, list) else [each] for each in labels]
    return [as_text(label) for label in labels]
