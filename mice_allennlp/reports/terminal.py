"""A run's findings, in the terminal."""

from collections.abc import Iterator
from pathlib import Path

from rich.cells import cell_len, set_cell_size
from rich.style import Style
from rich.text import Text

from mice_allennlp.reports.findings import Findings
from mice_allennlp.reports.tables import Table
from mice_allennlp.reports.views import address
from mice_allennlp.reports.words.finding import Finding
from mice_allennlp.reports.words.record import excerpt
from mice_allennlp.text.diffs import console, printable

_STYLES = {"removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "bold green"), "same": ("{}", "dim")}
_TABLE_ROWS, _WIDEST = 12, 60


def say(message: str) -> None:
    console().print(printable(message))


def show_findings(findings: Findings, page: Path) -> None:
    """In a terminal that has links, an example opens the others in `page`."""
    out = console()
    for line in (Text(), *_lines(findings, page.resolve().as_uri()), Text()):
        # A command must survive copying, and a log's line searching.
        out.print(line, soft_wrap=line.no_wrap or not out.is_terminal)


def findings_text(findings: Findings) -> str:
    return "\n".join(line.plain for line in _lines(findings, None))


def _lines(findings: Findings, page: str | None) -> Iterator[Text]:
    yield Text(printable(findings.headline), "bold")
    if findings.is_search:
        figures = (f"{each.name} {each.mean}" for each in findings.summary.headlines())
        yield Text(printable(" · ".join(figures)))
    if findings.notice:
        yield Text(findings.notice, "yellow")
    after_one_line = False
    for finding in findings.sentences:
        if not (after_one_line and finding.is_brief):
            yield Text()
        after_one_line = finding.is_brief and not finding.details
        yield from _finding(findings, finding, page, "")
    for table in findings.tables:
        yield from (Text(), *aligned(table))


def aligned(table: Table, most_rows: int = _TABLE_ROWS, widest: int = _WIDEST) -> Iterator[Text]:
    cells = [[_cell(x, widest) for x in row] for row in (table.header, *table.rows[:most_rows])]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (set_cell_size(cell, width) for cell, width in zip(row, widths, strict=True))
        yield Text("  ".join(padded).rstrip(), "bold" if row is cells[0] else "", no_wrap=True)
    if more := len(table.rows[most_rows:]):
        yield Text(f"The report has {more:,} more.")


def _cell(value: object, widest: int) -> str:
    line = " ".join(printable(value).split())
    return line if len(line) <= widest else f"{line[: widest - 1]}…"


def _finding(findings: Findings, finding: Finding, page: str | None, indent: str) -> Iterator[Text]:
    is_bold = finding.is_alarming and not indent
    yield Text(indent + printable(finding.text), "bold" if is_bold else "")
    yield from (Text(f"{indent}    {printable(line)}") for line in finding.figures)
    examples = findings.examples.get(finding)
    if examples and examples.count and not finding.is_brief:
        name, parts = excerpt(next(iter(examples.records.values())))
        link = Style(color="cyan", link=page and page + address(finding.view))
        line = Text.assemble(indent, "    ", (printable(name), link), " ")
        for kind, text in parts:
            line.append(_STYLES[kind][0].format(printable(text)), _STYLES[kind][1])
        yield line
    for detail in finding.details:
        yield from _finding(findings, detail, page, indent + "  ")
    if finding.command and not finding.is_brief:
        indent += "  " if finding.details else "    "
        yield Text(f"{indent}{finding.command_is}: {printable(finding.command)}", no_wrap=True)
