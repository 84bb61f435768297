"""The doubtful gold labels of an audit, as a table to review."""

import logging
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any
from zlib import crc32

from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.audit import AuditFindings, Doubt
from mice_allennlp.reports.spreadsheet import write_table
from mice_allennlp.store.stored_run import StoredRun

logger = logging.getLogger(__name__)

_FILE = "doubtful.csv"


def write(folder: StoredRun, earlier: Mapping[str, Any]) -> None:
    """`earlier` is the folder's state before this audit. A file that was worked in is set aside."""
    file = folder.path / _FILE
    if file.exists() and _checksum(file) != earlier.get(_FILE):
        names = (file.with_name(f"doubtful_reviewed_{number}.csv") for number in count(1))
        kept = file.rename(next(name for name in names if not name.exists()))
        logger.warning("%s was changed by hand, so it is kept as %s.", file, kept.name)
    file.unlink(missing_ok=True)
    if doubts := AuditFindings.from_dict(folder.findings() or {}).doubtful:
        lines = {doubt.records[0] for doubt in doubts}
        own = {line: record for line, record in enumerate(folder.edits) if line in lines}
        write_table(file, (_row(doubt, own[doubt.records[0]]) for doubt in doubts))
        folder.note(**{_FILE: _checksum(file)})


def _checksum(file: Path) -> int:
    return crc32(file.read_bytes())


def _row(doubt: Doubt, record: Explanation) -> dict[str, object]:
    return {
        "index": doubt.index,
        "id": doubt.id,
        "gold": doubt.gold,
        "predicted": doubt.predicted,
        "probability": round(doubt.probability, 3),
        "score": doubt.score and round(doubt.score, 3),
        "text": record.original,
        "context": "\n".join(f"{key}: {value}" for key, value in record.context.items()),
        "copies": " ".join(map(str, doubt.copies)),
    }
