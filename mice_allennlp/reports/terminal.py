"""A run's findings, in the terminal."""

from collections.abc import Iterable
from io import StringIO
from itertools import groupby, zip_longest
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mice_allennlp.reports.artifacts import FEW_EDITS
from mice_allennlp.reports.comparison import CAVEAT, OUTCOMES, Comparison
from mice_allennlp.reports.findings import Findings
from mice_allennlp.reports.probes import ProbeFigures
from mice_allennlp.text.diffs import console, printable

_SHOWN_WORDS = _SHOWN_GROUPS = 8
_SHOWN_ROWS = 4


def say(message: str) -> None:
    console().print(printable(message))


def show_findings(findings: Findings, out: Console | None = None) -> None:
    out, summary = out or console(), findings.summary
    rows = f"{summary.rows:,} row{'' if summary.rows == 1 else 's'}"
    if findings.is_search:
        _say(out, f"\n{rows}: {summary.statuses()}")
        _say(out, " · ".join(f"{each.name} {each.mean}" for each in summary.headlines()))
        if overlap := summary.facts.get("train_overlap"):
            _say(
                out,
                f"Stage 1 learned from {overlap:,} of these rows. --train-data avoids that.",
            )
        _show_gaps(out, findings)
        _show_artifacts(out, findings)
        return
    _say(
        out,
        f"\n{rows}"
        + f", of which {summary.counts['error']:,} failed" * bool(summary.counts["error"]),
    )
    _show_gaps(out, findings)
    if findings.probes:
        _show_probes(out, findings.probes, bool(findings.causes))
    if findings.comparison:
        _show_comparison(out, findings.comparison)


def findings_text(findings: Findings) -> str:
    out = Console(
        file=StringIO(),
        width=100,
        markup=False,
        emoji=False,
        highlight=False,
        color_system=None,
        force_jupyter=False,
        soft_wrap=True,
    )
    show_findings(findings, out)
    return out.file.getvalue().strip()  # type: ignore[attr-defined]


def _say(out: Console, message: str) -> None:
    out.print(printable(message))


def _table(out: Console, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False)
    for cells in rows:
        table.add_row(*(Text(printable(cell)) for cell in cells))
    out.print(table, soft_wrap=False)


def _show_gaps(out: Console, findings: Findings) -> None:
    for line in (findings.unfinished, *findings.causes):
        if line:
            _say(out, line)


def _show_artifacts(out: Console, findings: Findings) -> None:
    artifacts = findings.artifacts
    if why := artifacts.why_empty():
        if findings.summary.counts["flipped"]:
            _say(out, f"No word is ranked as an artifact: {why}")
        return
    found = _ranked(artifacts.by_verdict()) or _ranked({"small": artifacts.by_label()})
    for label, kind, each in found:
        _say(
            out, f"\nToward {label}, in {each['edits']:,} {kind} edit{'s' * (each['edits'] != 1)}:"
        )
        removed, inserted, pairs = (
            each[key][:_SHOWN_WORDS] for key in ("removed", "inserted", "replacements")
        )
        replaced = [f"{pair['old']} → {pair['new']} ({pair['count']})" for pair in pairs]
        columns = map(_word, removed), map(_word, inserted), replaced
        _table(out, ["removed", "inserted", "replaced"], zip_longest(*columns, fillvalue=""))
    _say(out, f"\n×: times more often than chance. (n): the count. ?: under {FEW_EDITS} edits.")


def _ranked(tables: dict[str, dict[str, Any]]) -> list[tuple[str, str, Any]]:
    listed = ((label, kind, each) for kind in tables for label, each in tables[kind].items())
    return [
        (label, kind, each) for label, kind, each in listed if each["removed"] or each["inserted"]
    ]


def _show_probes(out: Console, figures: ProbeFigures, has_gaps: bool) -> None:
    for name, grouped in groupby(figures.results, lambda result: result.probe):
        results = list(grouped)
        _say(out, f"\n{name}: the label should {results[0].expects}")
        cells = [
            [
                r.direction + " !" * r.is_finding,
                r.rows,
                r.flip_rate.text(),
                f"{r.shift[0]} {r.shift[1].text('+')}",
            ]
            for r in results[:_SHOWN_GROUPS]
        ]
        _table(out, ["swap", "rows", "flip rate", "mean shift"], cells)
        if len(results) > _SHOWN_GROUPS:
            _say(out, f"The report has the other {len(results) - _SHOWN_GROUPS}.")
        worst = results[0].worst[0][1]
        out.print(
            Text.assemble(f"\nThe worst of {printable(results[0].direction)}: ", worst.__rich__())
        )
    for name in figures.unmatched:
        _say(out, f"\n{name}: it matches no {'other ' * has_gaps}row, so it has tested nothing.")
    if figures.results:
        verdict = (
            "!: a finding."
            if figures.findings
            else "No group's result is clear enough to be a finding."
        )
        _say(out, f"\nIn brackets: 95% intervals over rows. {verdict}")


def _show_comparison(out: Console, comparison: Comparison) -> None:
    def cells(name: str, meaning: str, names: list[Any]) -> list[str]:
        rows = list(dict.fromkeys(map(str, names)))
        listed = ", ".join(rows[:_SHOWN_ROWS]) + ", …" * (len(rows) > _SHOWN_ROWS)
        return [f"{len(names):,} {name.replace('_', ' ')}", meaning, listed]

    table = [cells(name, OUTCOMES[name], comparison.rows[name]) for name in comparison.counts()]
    table.append(cells("differ", "the original gets another label", [*comparison.differ.values()]))
    _table(out, ["outcome", "meaning", "rows"], table)
    if comparison.was_searched:
        _say(out, f"\n{CAVEAT}")


def _word(row: dict[str, Any]) -> str:
    return f"{row['word']} {row['ratio']:.0f}×{'?' if row['few_edits'] else ''} ({row['count']})"
