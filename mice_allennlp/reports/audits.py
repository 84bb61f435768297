"""An audit's findings, for a notebook."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.findings.checks import worst
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.messages.extras import extra
from mice_allennlp.reports import page, terminal
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.reports.findings import Findings
from mice_allennlp.reports.reporting import save
from mice_allennlp.reports.run import Run
from mice_allennlp.store.stored_run import StoredRun

# These have a key for each label or cue, which would be too many columns.
_BY_NAME = ("fixed_by_", "gold_rows_", "train_rows", "answers_")


def _table(name: str, *first: str) -> Any:
    """A list of `audit.json` as a DataFrame. It has the `first` columns even with no rows."""

    def table(audit: "Audit") -> Any:
        found = extra("pandas", "pandas").json_normalize(audit.findings.get(name, []), sep="_")
        others = (each for each in found if each not in first and not each.startswith(_BY_NAME))
        return found.reindex(columns=[*first, *others])

    return property(table, doc=f"The `{name}` of `audit.json`, as a DataFrame.")


class Audit:
    """
    What `audit` returns. `print` gives its findings in sentences, and a notebook adds the charts
    and the examples. `cues`, `confusions`, `doubtful`, `labels`, `slices`, `alone` and `probes` are
    DataFrames: the cue that decides most, and the largest confusion, come first.

        found = Audit.open("mice_runs/posts_audit")
        found.cues.head(10)
        found.examples("caltech")

    # Parameters

    findings : as `audit.json`.
    records : the changes that were tried, as in `edits.jsonl`.
    """

    cues = _table("cues", "text", "label", "kind", "rows", "effect", "interval", "errors", "fixed")
    confusions = _table("confusions", "gold", "predicted", "rows", "cues", "fixed")
    doubtful = _table("doubtful", "index", "id", "gold", "predicted", "probability", "judge_agrees")
    labels = _table("labels", "label", "rows", "predicted", "precision", "recall")
    slices = _table("slices", "column", "value", "rows", "labelled", "errors", "accuracy")
    alone = _table(
        "alone", "inputs", "rows", "accuracy", "interval", "chance", "full", "is_finding"
    )
    probes = _table(
        "probes", "name", "expects", "rows", "changes", "flips", "interval", "is_finding"
    )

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
    def run(self) -> Run:
        return replace(self.records.run, audit=self.findings)

    @property
    def failure_rate(self) -> float:
        """What `--fail-above` tests: of `mice-audit`, or of `mice-compare` if this is a replay."""
        found = AuditFindings.from_dict(self.findings)
        return self.records.failure_rate if found.tested.replayed else worst(found).rate

    @property
    def largest_drop(self) -> float:
        """Of an audit that `compare` replayed: what `--max-drop` tests."""
        return self.records.largest_drop

    def examples(self, finding: Any) -> Explanations:
        """
        The records of a cue, by its text or a member's, or of a row of any of the tables.

            found.examples(found.confusions.iloc[0])
        """
        if isinstance(finding, str):
            found = self.findings["cues"]
            cues = {text: x for x in found for text in (x["text"], *x.get("members", ()))}
            if finding not in cues:
                raise MiceError(f'there is no cue "{finding}". The cues are {quoted(cues)}.')
            finding = cues[finding]
        lines = dict.fromkeys([*finding["examples"], *range(*finding["records"])])
        return self.records.with_records(self.records[line] for line in lines)

    def save(self, folder: str | PathLike) -> None:
        """
        Writes a run folder, with its report.

            audit(model, rows).save("mice_runs/posts_audit")
        """
        save(self.run, StoredRun(Path(folder)))

    def __str__(self) -> str:
        return terminal.findings_text(Findings(self.run))

    def __repr__(self) -> str:
        cues, confusions = (len(self.findings[name]) for name in ("cues", "confusions"))
        return f"<Audit: {cues} cues, {confusions} confusions>"

    def _repr_html_(self) -> str:
        return page.for_notebook(Findings(self.run))
