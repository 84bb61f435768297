"""The records as a CSV file that a spreadsheet opens as it is meant, with no cell a formula."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mice_allennlp.explanation import Explanation, probability
from mice_allennlp.files.atomic import replacing
from mice_allennlp.text.diffs import printable

_FIRST = ("index", "id", "status", "gold_label", "original_label", "contrast_label")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
# Excel's limit is 32,767 UTF-16 units. It spills the rest of a longer cell into new rows.
_LONGEST_CELL = 32_000


def write(path: Path, records: Iterable[Explanation]) -> None:
    # The byte-order mark is how Excel knows UTF-8.
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(_columns(Explanation()))
        writer.writerows(map(_cell, _columns(record).values()) for record in records)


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
    }


def _cell(value: Any) -> Any:
    if isinstance(value, (int, float)):
        return value
    text = "" if value is None else printable(value)
    units = text.encode("utf-16-le")
    if len(units) > 2 * _LONGEST_CELL:
        text = units[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore") + " [cut: see edits.jsonl]"
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) or text[:1] == "\t" else text
