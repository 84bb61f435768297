"""The rows that a repair hands over, and the limit of the test that holds its gain."""

import logging
from collections.abc import Mapping, Sequence
from math import ceil
from pathlib import Path

from mice_allennlp.files import formulas
from mice_allennlp.files.atomic import replacing
from mice_allennlp.files.json_values import as_json
from mice_allennlp.store.file_formats import WRITERS
from mice_allennlp.tasks.case import Case

logger = logging.getLogger(__name__)

# The next model is trained anew, and may flip this much more by chance.
_MARGIN = 0.05


def write_rows(rows: Sequence[Case], stem: Path, like: str = "") -> Path:
    """In the format of the file `like`, if that holds them; or else as JSON Lines."""
    suffix = Path(like.lower().removesuffix(".gz")).suffix
    path = stem.with_suffix(suffix if suffix in WRITERS else ".jsonl")
    path.parent.mkdir(exist_ok=True)
    try:
        with replacing(path) as partial:
            changed = WRITERS[path.suffix](partial, lambda: (as_json(row.row) for row in rows))
    except ValueError:
        if path.suffix == ".jsonl":
            raise
        return write_rows(rows, stem)
    if changed:
        exact = write_rows(rows, stem).name
        logger.warning("%s: %s", path, formulas.notice(changed, f"{exact} has every text exact."))
    return path


def gate(old: Mapping[str, float], new: Mapping[str, float]) -> tuple[list[str], float] | None:
    """
    From each cue's failure rate on both models: as many cues as can be, and one limit for them that
    the new model keeps and the old one does not.
    """
    cues = sorted(new, key=new.__getitem__)
    while cues:
        low, high = new[cues[-1]], max(old[text] for text in cues)
        limit = ceil(1000 * (low + min(_MARGIN, (high - low) / 2))) / 1000
        if low <= limit < high:
            return [text for text in old if text in cues], limit
        cues.pop()
    return None
