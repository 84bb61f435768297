"""The doubtful gold labels of an audit, as a table to review."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.errors import Doubt
from mice_allennlp.reports.spreadsheet import write_table

FILE = "doubtful.csv"


def write(path: Path, doubts: Sequence[Doubt], records: Iterable[Explanation]) -> None:
    """The user may have worked in the file, so one that is there stays."""
    if path.exists():
        return
    lines = {doubt.records[0] for doubt in doubts}
    own = {line: record for line, record in enumerate(records) if line in lines}
    write_table(path, (_row(doubt, own[doubt.records[0]]) for doubt in doubts))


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
