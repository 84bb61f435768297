"""Reporting on a run folder, finished or not. It writes only the report's own files."""

import logging
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from mice_allennlp.files.atomic import write_json
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports import page, spreadsheet, terminal
from mice_allennlp.reports.artifacts import Artifacts, Thresholds
from mice_allennlp.reports.audit_command import audit_command
from mice_allennlp.reports.findings import Findings
from mice_allennlp.reports.gate import failure_rate
from mice_allennlp.reports.repairs import Repair
from mice_allennlp.reports.summary import Summary
from mice_allennlp.store.stored_run import StoredRun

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
    summary = Summary(folder.edits, {**state, "audit_command": audit_command(folder)})
    if folder.edits.cut_short or summary.rows < state.get("rows", 0):
        logger.warning(
            "This run is still going, or was cut short: the report has the %s rows that are done. "
            "If it has stopped, run its command again to finish it.",
            f"{summary.rows:,}",
        )
    # A run in progress grows meanwhile, so each pass stops where the first one did.
    records = partial(islice, folder.edits, summary.lines)
    findings = Findings(summary, records, folder.decisions(), audit)
    if audit is None:
        _write_figures(folder.path, findings, thresholds or Thresholds())
    page.write(
        folder.path / "report.html", state.get("title", folder.path.resolve().name), findings
    )
    return findings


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
