"""`report.html`, one file that works offline; and the same findings for a notebook."""

import heapq
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import jinja2

from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import replacing
from mice_allennlp.files.paths import without_far_folders
from mice_allennlp.reports import scores, views
from mice_allennlp.reports.findings import Findings
from mice_allennlp.reports.summary import SIZES
from mice_allennlp.reports.words import audit, probes, record
from mice_allennlp.text.diffs import templates

# A browser holds the whole page in memory. The findings still count every record.
MOST_RECORDS = 10_000
_IN_A_NOTEBOOK = 10


@cache
def environment() -> jinja2.Environment:
    """The report's templates, which the workbench shares."""
    found = templates(__package__)
    found.filters["without_far_folders"] = without_far_folders
    found.globals.update(
        views=views,
        audit_words=audit,
        probe_words=probes,
        record_words=record,
        scores=scores,
        SIZES=SIZES,
    )
    return found


def write(path: Path, title: str, findings: Findings) -> None:
    listed = _listed(findings)
    records = (each for each in enumerate(findings.records()) if each[0] in listed)
    template = environment().get_template("report.html")
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.writelines(
            template.generate(title=title, findings=findings, records=records, listed=len(listed))
        )


def _listed(findings: Findings) -> set[int] | range:
    """The positions that the page has room for: the findings' examples, then an audit's errors."""
    if findings.summary.lines <= MOST_RECORDS:
        return range(findings.summary.lines)
    examples = {position for each in findings.examples.values() for position in each.records}
    confusions = findings.audit.confusions if findings.audit else []
    errors = {position for each in confusions for position in each.lines}
    ranked = (
        (position not in examples, position not in errors, views.rank(record), position)
        for position, record in enumerate(findings.records())
    )
    return {position for *_, position in heapq.nsmallest(MOST_RECORDS, ranked)}


def for_notebook(findings: Findings, records: Sequence[Explanation] = ()) -> str:
    """The findings, each with its examples, and then the first edits of `records`."""
    edited = (record for record in records if record.status != "skipped")
    shown = list(islice(edited, _IN_A_NOTEBOOK))
    template = environment().get_template("notebook_many.html")
    return template.render(findings=findings, shown=shown, count=len(records))
