"""CSV files that a spreadsheet opens as they are meant, with no cell a formula."""

import csv
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mice_allennlp.explanation import Explanation, probability
from mice_allennlp.files import formulas
from mice_allennlp.files.atomic import replacing
from mice_allennlp.text.diffs import printable

logger = logging.getLogger(__name__)

_FIRST = ("index", "id", "status", "gold_label", "original_label", "contrast_label")
# Excel's limit is 32,767 UTF-16 units. It spills the rest of a longer cell into new rows.
_LONGEST_CELL = 32_000


def write(path: Path, records: Iterable[Explanation]) -> None:
    write_table(path, map(_columns, records))


def write_table(path: Path, rows: Iterable[Mapping[str, Any]]) -> int:
    """The rows all have the same keys. Says and returns how many cells got an apostrophe."""
    changed = 0

    def safe(value: Any) -> Any:
        nonlocal changed
        if isinstance(value, (int, float)):
            return value
        cell = formulas.escaped(text := _fitted(value))
        cell = "'" * formulas.has_sign(cell) + cell
        changed += cell != text
        return cell

    # The byte-order mark is how Excel knows UTF-8.
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for number, row in enumerate(rows):
            if not number:
                writer.writerow(map(safe, row))
            writer.writerow(map(safe, row.values()))
    if changed:
        logger.warning("%s: %s", path, formulas.notice(changed, "edits.jsonl has the exact texts."))
    return changed


def _columns(record: Explanation) -> dict[str, Any]:
    before, after = (
        probability(record.contrast_label, probs) if probs and record.contrast_label else None
        for probs in (record.original_probs, record.edited_probs)
    )
    return {
        **{name: getattr(record, name) for name in _FIRST},
        "contrast_probability_before": before,
        "contrast_probability_after": after,
        "minimality": record.minimality,
        "changes": "\n".join(
            f"[{c['old'].strip()}] → [{c['new'].strip()}]" for c in record.changes
        ),
        "original": record.original,
        "edited": record.edited,
        "context": "\n".join(f"{key}: {value}" for key, value in record.context.items()),
        "message": record.message,
        "verdict": record.verdict,
        "narrow": "narrow" if record.narrow else None,
        "reader_label": record.reader_label,
        "alternatives": "\n".join(each["edited"] for each in record.alternatives),
    }


def _fitted(value: Any) -> str:
    text = "" if value is None else printable(str(value))
    units = text.encode("utf-16-le")
    if len(units) > 2 * _LONGEST_CELL:
        text = units[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore") + " [cut: see edits.jsonl]"
    return text
