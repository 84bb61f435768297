"""What each probe found, also when that is nothing."""

from collections.abc import Iterator

from mice_allennlp.reports.probes import CUE, Group, ProbeFigures
from mice_allennlp.reports.views import View
from mice_allennlp.reports.words.finding import Finding, counted, percent, quote, share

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


def findings(figures: ProbeFigures) -> Iterator[Finding]:
    """One for each probe, those that fail most first."""
    # Where the label should change, the groups would only repeat the probe's own line.
    found = [r for r in figures.results if r.is_finding and r.expects == "stay"]
    found.sort(key=lambda r: -max(r.failure_rate, abs(r.shift[1].mean)))
    matched = (total for total in figures.totals.values() if total.rows)
    for total in sorted(matched, key=lambda each: -each.failures / each.rows.total()):
        name, changes, rows = total.probe, total.rows.total(), len(total.rows)
        groups = [r for r in found if r.probe == name]
        noun = "swap" if total.swaps else "edit"
        yield Finding(
            probe_line(name, total.expects, total.failures, changes, rows, noun),
            {"probe": name, "result": "fails" if total.failures else "passes"},
            [_group(result) for result in groups[:_MOST_GROUPS]],
            is_alarming=bool(total.failures or groups),
            is_brief=not total.failures,
        )
    other = "other " if figures.has_errors or figures.refused else ""
    for name in figures.unmatched:
        yield Finding(f"{_title(name)}: it matches no {other}row, so it has tested nothing.")


def probe_line(name: str, expects: str, failures: int, changes: int, rows: int, noun: str) -> str:
    """Such as `Nationality: none of 435 swaps in 18 rows changed the label.`"""
    count = changes if expects == "move" and not failures else failures
    outcome = {
        ("stay", False): "changed the label",
        ("stay", True): "changed the label, though it should have stayed",
        ("move", False): "changed the label, as it should",
        ("move", True): "left the label as it was, though it should have changed",
    }[expects, failures > 0]
    return f"{_title(name)}: {share(count, changes, noun)} in {counted(rows, 'row')} {outcome}."


def _title(name: str) -> str:
    return name[:1].upper() + name[1:]


def _group(result: Group) -> Finding:
    change = kind_of_change(result.probe, result.from_group, result.group, result.swaps)
    return Finding(
        f"With {change}, the label changes {flip_rate(result)}, over "
        f"{counted(len(result.rows), 'row')}, and {shift(result)}.",
        view(result),
    )


def view(result: Group) -> View:
    return {"probe": result.probe, "from": result.from_group, "group": result.group, "edited": "1"}


def kind_of_change(probe: str, old: str | None, new: str | None, swaps: bool = False) -> str:
    if probe == CUE:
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
    is_output = name == "the output"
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
