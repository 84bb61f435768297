"""An audit's findings, for a notebook."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from mice_allennlp.common.errors import MiceError, quoted
from mice_allennlp.common.extras import extra
from mice_allennlp.files.atomic import write_json
from mice_allennlp.reports import page, terminal
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.reports.findings import Findings
from mice_allennlp.reports.reporting import draw
from mice_allennlp.store.stored_run import StoredRun

# The columns that lead each table, and that it has even with no rows.
_COLUMNS = {
    "cues": ("text", "label", "kind", "rows", "effect", "interval", "errors", "fixed"),
    "confusions": ("gold", "predicted", "rows", "cues", "fixed"),
    "doubtful": ("index", "id", "gold", "predicted", "probability", "judge_agrees"),
    "alone": ("inputs", "rows", "accuracy", "interval", "chance", "full", "is_finding"),
    "probes": ("name", "expects", "rows", "changes", "flips", "interval", "is_finding"),
}


class Audit:
    """
    What `audit` returns. `print` gives its findings in sentences, and a notebook adds the charts
    and the examples. `cues`, `confusions`, `doubtful`, `alone` and `probes` are DataFrames.

        found = Audit.open("mice_runs/posts_audit")
        found.cues.head(10)
        found.examples("caltech")

    # Parameters

    findings : as `audit.json`.
    records : the changes that were tried, as in `edits.jsonl`.
    """

    def __init__(self, findings: Mapping[str, Any], records: Explanations) -> None:
        self.findings, self.records = findings, records

    @classmethod
    def open(cls, folder: str | PathLike) -> "Audit":
        """
        The folder of `mice-audit`, or of `mice-compare` on one.

            Audit.open("mice_runs/posts_audit").confusions
        """
        stored = StoredRun(Path(folder))
        if (findings := stored.findings()) is None:
            raise MiceError(f"{folder}: it has no audit.json. Give the folder of a finished audit.")
        return cls(findings, Explanations.open(folder) if stored.has_edits() else Explanations())

    @property
    def cues(self) -> Any:
        """The most worth knowing first."""
        return self._table("cues")

    @property
    def confusions(self) -> Any:
        """The largest first."""
        return self._table("confusions")

    @property
    def doubtful(self) -> Any:
        """The rows whose gold label looks wrong. `index` is a position among the rows."""
        return self._table("doubtful")

    @property
    def alone(self) -> Any:
        """For pairs and questions: the accuracy from a part of the inputs."""
        return self._table("alone")

    @property
    def probes(self) -> Any:
        return self._table("probes")

    @property
    def failure_rate(self) -> float:
        """Of an audit that `compare` replayed: what `--fail-above` tests."""
        return self.records.failure_rate

    def examples(self, finding: Any) -> Explanations:
        """
        The records of a cue, by its text, or of a row of any of the tables.

            found.examples(found.confusions.iloc[0])
        """
        if isinstance(finding, str):
            cues = {each["text"]: each for each in self.findings["cues"]}
            if finding not in cues:
                raise MiceError(f'there is no cue "{finding}". The cues are {quoted(cues)}.')
            finding = cues[finding]
        lines = dict.fromkeys([*finding["examples"], *range(*finding["records"])])
        return self.records._with(self.records[line] for line in lines)

    def save(self, folder: str | PathLike) -> None:
        """
        Writes a run folder, with its report.

            audit(model, rows).save("mice_runs/posts_audit")
        """
        self.records.save(folder)
        stored = StoredRun(Path(folder))
        for name in ("metrics.json", "artifacts.json", "probes.json"):
            (stored.path / name).unlink(missing_ok=True)
        write_json(stored.path / "audit.json", dict(self.findings))
        draw(stored)

    def _table(self, name: str) -> Any:
        table = extra("pandas", "pandas").json_normalize(self.findings[name], sep="_")
        nested = [column for column in table if column.startswith("fixed_by_")]
        return table.reindex(columns=list(dict.fromkeys([*_COLUMNS[name], *table]))).drop(
            columns=nested
        )

    def _shown(self) -> Findings:
        return Findings.of_audit(self.findings, self.records)

    def __str__(self) -> str:
        return terminal.findings_text(self._shown())

    def __repr__(self) -> str:
        cues, confusions = (len(self.findings[name]) for name in ("cues", "confusions"))
        return f"<Audit: {cues} cues, {confusions} confusions>"

    def _repr_html_(self) -> str:
        return page.for_notebook(self._shown())
