"""Reporting on a run folder, finished or not, and making one of a run in memory."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from mice_allennlp.files.atomic import write_json
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.reports import doubts, page, spreadsheet, terminal
from mice_allennlp.reports.artifacts import Artifacts, Thresholds
from mice_allennlp.reports.audit_command import audit_command
from mice_allennlp.reports.findings import Findings
from mice_allennlp.reports.gate import failure_rate
from mice_allennlp.reports.repairs import Repair
from mice_allennlp.reports.run import Run
from mice_allennlp.reports.summary import Summary
from mice_allennlp.store.stored_run import OWN_FILES, StoredRun

logger = logging.getLogger(__name__)


def report(
    folder: StoredRun, thresholds: Thresholds | None = None, csv: Path | None = None
) -> None:
    """Draws the report, and shows its findings in the terminal."""
    if folder.state().get("kind") == "repair":
        Repair.open(folder.path).draw().show()
        return
    findings = draw(folder, thresholds)
    terminal.show_findings(findings, folder.path / "report.html")
    if usage := folder.usage():
        counts = (f"{count:,} {name.replace('_', ' ')}" for name, count in usage.items())
        terminal.say(f"Endpoint: {', '.join(counts)}")
    terminal.say(f"Report: {folder.path / 'report.html'}")
    if csv:
        spreadsheet.write(csv, findings.records())
        terminal.say(f"Table: {csv}")


def draw(folder: StoredRun, thresholds: Thresholds | None = None) -> Findings:
    if (audit := folder.findings()) is None:
        folder.require_edits()
    state = folder.state()
    facts = {**state, "audit_command": audit_command(folder)}
    findings = Findings(Run(folder.edits, facts, folder.decisions(), audit))
    if folder.edits.cut_short or findings.summary.rows < state.get("rows", 0):
        logger.warning(
            "This run is still going, or was cut short: the report has the %s rows that are done. "
            "If it has stopped, run its command again to finish it.",
            f"{findings.summary.rows:,}",
        )
    if audit is None:
        _write_figures(folder.path, findings, thresholds or Thresholds())
    title = state.get("title", folder.path.resolve().name)
    page.write(folder.path / "report.html", title, findings)
    return findings


def save(run: Run, folder: StoredRun) -> None:
    """Writes the files that the run's command would have written."""
    if taken := [name for name in OWN_FILES if os.path.lexists(folder.path / name)]:
        raise MiceError(f"{folder.path}: it holds {quoted(taken)} already. Give another folder.")
    folder.path.mkdir(parents=True, exist_ok=True)
    folder.note(**run.facts)
    folder.edits.append(list(run.records))
    if run.audited is not None:
        folder.audited_rows.append(list(run.audited))
    decisions = folder.decisions()
    for record in run.records:
        if any(decision := run.decisions.on(record)):
            decisions.make(record, decision)
    if run.audit:
        write_json(folder.path / "audit.json", dict(run.audit))
        doubts.write(folder, {})
    if not run.audit or run.audit["tested"].get("replayed"):
        write_json(folder.path / "metrics.json", Summary(run.records, run.facts).figures())
    draw(folder)


def _write_figures(folder: Path, findings: Findings, thresholds: Thresholds) -> None:
    write_json(folder / "artifacts.json", Artifacts(findings.records(), thresholds).to_dict())
    if findings.probes:
        write_json(folder / "probes.json", findings.probes.to_dict())
    if findings.comparison:
        rate = None
        with suppress(MiceError):
            figures = findings.summary, findings.probes, findings.comparison
            rate = failure_rate(findings.records(), *figures)
        write_json(
            folder / "comparison.json", findings.comparison.to_dict() | {"failure_rate": rate}
        )
