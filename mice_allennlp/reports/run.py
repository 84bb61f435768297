"""A run's contents, whether they are in a folder or in memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mice_allennlp.explanation import Explanation
from mice_allennlp.files.paths import shareable
from mice_allennlp.findings.comparison import Replayed
from mice_allennlp.store.stored_run import StoredRun

_FACTS = ("title", "scores_pairs", "model", "columns", *Replayed.__struct_fields__)


class Run(NamedTuple):
    """
    `facts` are what it knows beyond its records. An audit's records hold every error, and so are no
    fair sample: its `audited` rows are all those that have a gold label.
    """

    records: Iterable[Explanation]
    facts: dict[str, Any]
    audited: Iterable[Explanation] | None = None

    @classmethod
    def stored(cls, folder: StoredRun) -> "Run":
        config = folder.stored_config()
        facts = {
            "model": model_name(config.get("classifier", {}).get("path")),
            "columns": config.get("task", {}).get("columns"),
            **{key: value for key, value in folder.state().items() if key in _FACTS},
            **folder.label_settings(),
            "inputs": folder.inputs(),
            "rows_missing": folder.rows_missing(),  # Before it is read, since it may still grow.
        }
        is_an_audit = folder.audited_rows.path.exists() or folder.findings()
        return cls(folder.edits, facts, folder.audited_rows if is_an_audit else None)


def model_name(predictor: Any) -> str | None:
    """A path's last two parts, or a function's name."""
    if isinstance(predictor, (str, Path)):
        return "/".join(Path(shareable(predictor)).parts[-2:])
    return getattr(predictor, "__name__", None)
