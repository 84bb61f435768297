"""Reporting on a run folder, finished or not. It writes only the report's own files."""

import logging
import shlex
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from mice_allennlp.files.atomic import write_json
from mice_allennlp.messages.advice import flags
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports import doubts, page, spreadsheet, terminal
from mice_allennlp.reports.artifacts import Artifacts, Thresholds
from mice_allennlp.reports.findings import Findings
from mice_allennlp.reports.gate import failure_rate
from mice_allennlp.reports.summary import Summary
from mice_allennlp.store.stored_run import StoredRun

logger = logging.getLogger(__name__)

# The settings that say how to call a model and read its rows.
_READING = {
    "classifier": (
        "labels",
        "multi_label",
        "threshold",
        "prompt",
        "template",
        "endpoint",
        "predictor",
    ),
    "task": ("field", "label_field", "columns", "label_map"),
}
_USUAL_DATA = {"reader": None, "split": "test", "encoding": "utf-8"}


def report(
    folder: StoredRun, thresholds: Thresholds | None = None, csv: Path | None = None
) -> None:
    """Draws the report, and shows its findings in the terminal."""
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
    summary = Summary(folder.edits, {**state, "audit_command": _audit_command(folder)})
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
    elif findings.audit and findings.audit.doubtful:
        doubts.write(folder.path / doubts.FILE, findings.audit.doubtful, records())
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


def _audit_command(folder: StoredRun) -> str | None:
    """The audit of the run's own model, on all of its data."""
    config = folder.stored_config()
    words = [config.get(part, {}).get("path") for part in ("classifier", "data")]
    if None in words:
        return None
    for key, usual in _USUAL_DATA.items():
        words += [f"--{key}", value] if (value := config["data"].get(key, usual)) != usual else []
    for part, keys in _READING.items():
        for key in keys:
            if (value := config.get(part, {}).get(key)) is not None and value is not False:
                words += flags(f"{part}.{key}", value)
    return shlex.join(["mice-audit", *words])
