"""The numbers of the bar charts."""

from typing import NamedTuple

from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.findings.wording import counted
from mice_allennlp.reports.summary import Summary
from mice_allennlp.reports.views import View
from mice_allennlp.reports.words.cues import cue_name
from mice_allennlp.reports.words.finding import view_of

_MOST_BARS = 15


class Bar(NamedTuple):
    name: str
    value: float
    text: str
    view: View | None
    kind: str | None = None
    interval: tuple[float, float] | None = None
    part: float = 0  # of the value, drawn darker
    earlier: float | None = None


class Chart(NamedTuple):
    title: str
    legend: str
    bars: list[Bar]

    def place(self, value: float) -> float:
        """As a percentage of the chart's width."""
        ends = [end for b in self.bars for end in (0, b.value, b.earlier or 0, *(b.interval or ()))]
        return round(100 * (value - min(ends)) / (max(ends) - min(ends) or 1), 1)


def of_audit(found: AuditFindings) -> list[Chart]:
    cues = [
        Bar(
            f"{cue_name(cue)} toward {cue.label}",
            cue.effect,
            f"{_effects(cue)} · {cue.kind or 'unjudged'}",
            view_of(cue),
            cue.kind or "undecided",
            cue.interval,
            earlier=cue.first.effect if cue.first else None,
        )
        for cue in [cue for cue in found.cues if not cue.is_minor][:_MOST_BARS]
    ]
    confusions = [
        Bar(
            f"{each.gold} taken for {each.predicted}",
            each.rows,
            counted(each.rows, "row") + f" · {each.fixed:,} fixed" * bool(each.fixed),
            view_of(each),
            part=each.fixed,
        )
        for each in found.confusions[:_MOST_BARS]
    ]
    first = " The ring marks the first model." if found.tested.replayed else ""
    effect = f"What a cue adds to its label's probability. The line is its likely range.{first}"
    fixed = "The solid part is the errors that go when a cue is taken out."
    charts = Chart("How hard each cue pushes", effect, cues), Chart("Errors", fixed, confusions)
    return [chart for chart in charts if chart.bars]


def _effects(cue: CueFinding) -> str:
    """On the first model too, if the audit was replayed."""
    effects = (f"{each.effect:.2f}" for each in (cue.first, cue) if each)
    return " → ".join(effects).replace("-0.00", "0.00")


def of_search(summary: Summary) -> list[Chart]:
    sizes = [
        Bar(name, count, f"{count:,}", {"status": "flipped", "size": name} if count else None)
        for name, count in summary.sizes.items()
    ]
    pairs = [
        Bar(
            f"{before} to {after}",
            counts.total(),
            f"{counts['flipped']:,} of {counts.total():,}",
            {"predicted": before, "contrast": after, "edited": "1"},
            part=counts["flipped"],
        )
        for (before, after), counts in sorted(summary.pairs.items(), key=lambda e: -e[1].total())
    ]
    charts = [
        Chart("Flips by size", "The words that changed, as against the text's length.", sizes),
        Chart("Flips by label", "The solid part is the edits that flipped.", pairs[:_MOST_BARS]),
    ]
    return charts if summary.counts["flipped"] else []
