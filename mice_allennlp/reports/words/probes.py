"""What each probe found, also when that is nothing."""

from collections.abc import Iterator

from msgspec.structs import replace

from mice_allennlp.findings.cues import CUE, is_of_a_cue
from mice_allennlp.findings.groups import OUTPUT, Group
from mice_allennlp.findings.wording import capitalised, counted, percent, quote, share
from mice_allennlp.reports.probes import ProbeFigures
from mice_allennlp.reports.summary import Summary
from mice_allennlp.reports.views import View
from mice_allennlp.reports.words.finding import Finding

_MOST_GROUPS = 3
_KINDS_OF_CHANGE = {
    ("negation", "added"): "a negation added",
    ("negation", "removed"): "a negation removed",
    ("negation", "added and removed"): "negations added to some sentences and removed from others",
    ("numbers", "larger"): "a number raised by one",
    ("numbers", "smaller"): "a number lowered by one",
    ("typos", "swapped letters"): "two letters swapped",
    ("typos", "dropped letter"): "a letter dropped",
    ("typos", "doubled letter"): "a letter doubled",
}


def headline(figures: ProbeFigures, summary: Summary) -> str:
    rows = share(len(figures.changed_rows), summary.rows, "row")
    return f"The probes made {counted(summary.marks['edited'], 'edit')} to {rows}."


def findings(figures: ProbeFigures) -> Iterator[Finding]:
    """One for each probe, those that fail most first."""
    # Where the label should change, the groups would only repeat the probe's own line.
    found = [r for r in figures.results if r.is_finding and r.expects == "stay"]
    found.sort(key=lambda r: -max(r.failure_rate, abs(r.shift[1].mean)))
    for total in sorted(figures.totals, key=lambda each: -each.failures / each.changes):
        groups = [r for r in found if r.probe == total.name]
        name, own = total.name, next(r for r in figures.results if r.probe == total.name)
        if is_of_a_cue(name) and name != CUE:
            name = f"cue {quote(str(own.from_group))}"
        yield Finding(
            replace(total, name=name).sentence(),
            {"probe": total.name, "result": "fails" if total.failures else "passes"},
            [_group(result) for result in groups[:_MOST_GROUPS]],
            is_alarming=bool(total.failures or groups),
            is_brief=not total.failures,
        )
    rows = "other row" if figures.has_errors or figures.refused else "row"
    yield from (unmatched(name, rows) for name in figures.unmatched)


def unmatched(name: str, rows: str = "row") -> Finding:
    text = f"{capitalised(name)}: it matches no {rows}, so it has tested nothing."
    return Finding(text, is_brief=True)


def _group(result: Group) -> Finding:
    change = kind_of_change(result.probe, result.from_group, result.group, result.swaps)
    return Finding(
        f"With {change}, the label changes {flip_rate(result)}, over "
        f"{counted(result.rows, 'row')}, and {shift(result)}.",
        view(result),
    )


def view(result: Group) -> View:
    return {"probe": result.probe, "from": result.from_group, "group": result.group, "edited": "1"}


def kind_of_change(probe: str, old: str | None, new: str | None, swaps: bool = False) -> str:
    if is_of_a_cue(probe):
        return f"{quote(old) if old else 'a cue'} {new or 'taken out or put in'}"
    if old and new:
        return f"{quote(old)} changed to {quote(new)}"
    if old or swaps:
        return f"{quote(old or new or '')} swapped {'out' if old else 'in'}"
    return _KINDS_OF_CHANGE.get((probe, new or ""), quote(new or probe))


def flip_rate(result: Group) -> str:
    rate = result.flip_rate
    return f"{percent(rate.mean)} of the time (likely {rate.low:.0%} to {rate.high:.0%})"


def shift(result: Group) -> str:
    name, moved = result.shift
    is_output = name == OUTPUT
    what, digits = (name, ".3g") if is_output else (f"the probability of {name}", ".2f")
    if not float(format(moved.mean, digits)):
        return f"{what if is_output else 'the probability'} hardly moves"
    way = f"{what} {'rises' if moved.mean > 0 else 'falls'} by {abs(moved.mean):{digits}}"
    if moved.low is None or moved.high is None:
        return f"{way} (too few rows to be sure)"
    if moved.low <= 0 <= moved.high:
        return f"{way} (which may be chance)"
    least, most = sorted(map(abs, (moved.low, moved.high)))
    return f"{way} (likely {least:{digits}} to {most:{digits}})"
