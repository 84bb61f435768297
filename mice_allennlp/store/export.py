"""Edited rows in the input's own columns, to train or test on."""

import json
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from types import NoneType
from typing import Any, NamedTuple

from mice_allennlp.explanation import Explanation
from mice_allennlp.files import formulas
from mice_allennlp.files.atomic import replacing
from mice_allennlp.files.json_values import as_json
from mice_allennlp.messages.advice import either, warn
from mice_allennlp.messages.errors import MiceError, quoted, reported_as
from mice_allennlp.store.decisions import Decision, Decisions
from mice_allennlp.store.file_formats import WRITERS, as_text
from mice_allennlp.store.label_column import LabelColumn
from mice_allennlp.store.old_labels import old_labels

logger = logging.getLogger(__name__)

OTHER_LABELS = ("keep", "contrast")


class Exported(NamedTuple):
    """`notices` say where the file differs from what the user may expect."""

    rows: int
    notices: list[str]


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
) -> Exported:
    """
    Writes the flips, a probe's changes and what a person accepted. It goes through `records`
    twice, and holds one at a time.
    """
    if other_labels not in (None, *OTHER_LABELS):
        raise MiceError(f'other_labels is "{other_labels}". Use one of {quoted(OTHER_LABELS)}.')

    def edits() -> Iterator[tuple[Explanation, str, str | None]]:
        """Each with its text and its new label."""
        for record in records:
            made = decisions.on(record)
            if _is_wanted(record, made, accepted) and (not verdicts or record.verdict in verdicts):
                aim = record.contrast_label if other_labels == "contrast" else None
                label = _new_label(record, made, column) or aim
                yield record, made.text or str(record.edited), label

    unspelled, keeps_labels = set(), other_labels == "keep"
    for record, _, label in edits():
        keeps_labels &= not label
        if label and not column.can_spell(record, label):
            unspelled.add(label)
    held, notices = ([], []) if keeps_labels else old_labels(column)
    if unspelled:
        notices.append(
            f"The input's labels are numbers, and none stands for {quoted(sorted(unspelled))}, "
            "so all are exported by name."
        )
    kinds: Counter[type] = Counter()
    # A table's columns and their types are known only after its last row.
    with TemporaryFile("w+", encoding="ascii", dir=path.parent) as spool:
        for record, text, label in edits():
            cell = None
            if label:
                cell = label if unspelled else column.cell(record, label)
            elif other_labels == "keep":
                cell = record.gold_label if unspelled else column.own(record)
            row = column.labelled(record, cell, label is not None) | {str(record.field): text}
            for key in held:
                row.pop(key, None)
            kinds[type(cell)] += 1
            spool.write(json.dumps([column.key(record), as_json(row)]) + "\n")
        if not kinds:
            raise MiceError(f"{path}: no edit of the run is of that kind, so nothing was written.")

        def rows() -> Iterator[dict[str, Any]]:
            spool.seek(0)
            for key, row in map(json.loads, spool):
                if row.get(key) is not None:
                    row[key] = _of_one_type(row[key], kinds.keys() - {NoneType})
                yield row

        with (
            replacing(path) as partial,
            reported_as(f"{path}: cannot write the rows so", "Use .jsonl."),
        ):
            changed = WRITERS[path.suffix.lower()](partial, rows)
    if changed:
        exact = "The formats .jsonl, .json, .parquet and .xlsx keep every text exact."
        notices.append(formulas.notice(changed, exact))
    for notice in notices:
        warn(logger, notice)
    if kinds[NoneType]:
        flag = either("--other-labels keep or contrast", 'other_labels="keep" or "contrast"')
        warn(
            logger,
            "%d of the %d exported rows have no label, since an edit's true label is not known. %s",
            kinds[NoneType],
            kinds.total(),
            "The input has none for them either."
            if other_labels
            else f"Label them in the workbench, or pass {flag}.",
        )
    return Exported(kinds.total(), notices)


def _is_wanted(record: Explanation, made: Decision, accepted: bool) -> bool:
    if record.edited is None or made.decision == "rejected":
        return False
    if made.decision == "accepted":
        return True
    return not accepted and bool(record.flipped or record.probe or made.label or made.text)


def _new_label(record: Explanation, made: Decision, column: LabelColumn) -> str | None:
    """A verdict gives none: it is a model's opinion of one sentence."""
    was_read = made.text in (None, record.edited)  # The judge has not read a corrected text.
    name = made.label or (record.reader_label if was_read else None)
    return name and (column.called(record, name) or name)  # A comparison's model has other names.


def _of_one_type(cell: Any, kinds: set[type]) -> Any:
    """The input itself may mix `1` and `"0"`, or `"good"` and `["bad"]`."""
    if len(kinds) < 2 or kinds == {int, float}:
        return cell
    if list in kinds:
        return cell if isinstance(cell, list) else [cell]
    return as_text(cell)
