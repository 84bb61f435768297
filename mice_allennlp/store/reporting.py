"""Reporting on a run folder, finished or not. It writes only the report's own files."""

import logging
from functools import partial
from itertools import islice
from pathlib import Path

from mice_allennlp.common.atomic import write_json
from mice_allennlp.reports import page, spreadsheet, terminal
from mice_allennlp.reports.artifacts import Thresholds
from mice_allennlp.reports.findings import Findings
from mice_allennlp.reports.summary import Summary
from mice_allennlp.store.stored_run import StoredRun

logger = logging.getLogger(__name__)


def report(
    folder: StoredRun, thresholds: Thresholds | None = None, csv: Path | None = None
) -> None:
    """Draws the report, and shows its findings in the terminal."""
    findings = draw(folder, thresholds)
    terminal.show_findings(findings)
    if usage := folder.usage():
        counts = (f"{count:,} {name.replace('_', ' ')}" for name, count in usage.items())
        terminal.say(f"Endpoint: {', '.join(counts)}")
    terminal.say(f"Report: {folder.path / 'report.html'}")
    if csv:
        spreadsheet.write(csv, islice(folder.edits, findings.summary.lines))
        terminal.say(f"Table: {csv}")


def draw(folder: StoredRun, thresholds: Thresholds | None = None) -> Findings:
    folder.require_edits()
    state = folder.state()
    summary = Summary(folder.edits, state)
    if folder.edits.cut_short or summary.rows < state.get("rows", 0):
        logger.warning(
            "This run is still going, or was cut short: the report has the %s rows that are done. "
            "If it has stopped, run its command again to finish it.",
            f"{summary.rows:,}",
        )
    # A run in progress grows meanwhile, so each pass stops where the first one did.
    records = partial(islice, folder.edits, summary.lines)
    findings = Findings(summary, records, thresholds or Thresholds(), folder.decisions())
    for name, contents in findings.files().items():
        write_json(folder.path / name, contents)
    title = state.get("title", folder.path.resolve().name)
    page.write(folder.path / "report.html", title, findings, records())
    return findings
