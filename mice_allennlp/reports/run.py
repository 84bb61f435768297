"""A run's contents, whether they are in a folder or in memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mice_allennlp.explanation import Explanation
from mice_allennlp.files.paths import shareable
from mice_allennlp.findings.comparison import Replayed
from mice_allennlp.store.decisions import Decisions
from mice_allennlp.store.stored_run import StoredRun

_FACTS = ("title", "scores_pairs", "model", "columns", *Replayed.__struct_fields__)


@dataclass(frozen=True)
class Run:
    """
    `records` can be gone through many times, and `facts` are what is known beyond them. `audit` is
    the contents of `audit.json`. An audit's records hold every error, and so are no fair sample:
    its `audited` rows are all those that have a gold label.
    """

    records: Iterable[Explanation]
    facts: Mapping[str, Any] = field(default_factory=dict)
    decisions: Decisions = field(default_factory=Decisions)
    audit: Mapping[str, Any] | None = None
    audited: Iterable[Explanation] | None = None

    @classmethod
    def stored(cls, folder: StoredRun) -> "Run":
        config, audit = folder.stored_config(), folder.findings()
        facts = {
            "model": model_name(config.get("classifier", {}).get("path")),
            "columns": config.get("task", {}).get("columns"),
            **{key: value for key, value in folder.state().items() if key in _FACTS},
            **folder.label_settings(),
            "inputs": folder.inputs(),
            "rows_missing": folder.rows_missing(),  # Before it is read, since it may still grow.
        }
        audited = folder.audited_rows if audit or folder.audited_rows.path.exists() else None
        return cls(folder.edits, facts, folder.decisions(), audit, audited)


def model_name(predictor: Any) -> str | None:
    """A path's last two parts, or a function's name."""
    if isinstance(predictor, (str, Path)):
        return "/".join(Path(shareable(predictor)).parts[-2:])
    return getattr(predictor, "__name__", None)
