"""One plain sentence about a run, and the phrases that such sentences share."""

from dataclasses import dataclass, field

from mice_allennlp.findings.finding import Finding as Found
from mice_allennlp.reports.views import View


@dataclass(eq=False)
class Finding:
    """
    `view` selects its examples. `figures` and `details` follow it, and `folded` ones do on request.
    One that `is_brief` takes a single line, with no example.
    """

    text: str
    view: View | None = None
    details: list["Finding"] = field(default_factory=list)
    folded: list["Finding"] = field(default_factory=list)
    command: str | None = None
    command_is: str = "As a test"
    is_alarming: bool = False
    is_brief: bool = False
    figures: list[str] = field(default_factory=list)


def view_of(found: Found) -> View | None:
    """The clearest examples, and then the rest."""
    start, end = found.records
    lines = [*map(str, found.examples), *[f"{start}-{end - 1}"] * (end > start)]
    return {"lines": ",".join(lines)} if lines else None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def share(count: int, total: int, noun: str) -> str:
    """Such as `none of 435 swaps`, `3 of 14 errors` or `all 5 faults`."""
    if count == total == 1:
        return f"the only {noun}"
    if count == total == 2:
        return f"both {counted(2, noun).removeprefix('2 ')}"
    if total > 1 and count in (0, total):
        return f"{'all' if count else 'none of'} {counted(total, noun)}"
    return f"{count:,} of {counted(total, noun)}"


def percent(value: float) -> str:
    """Only what is exactly nothing or everything reads so."""
    return (
        "under 1%" if 0 < value <= 0.005 else "over 99%" if 0.995 <= value < 1 else f"{value:.0%}"
    )


def quote(text: str, most: int = 60) -> str:
    line = " ".join(text.split())
    return f"“{line[:most]}{'…' * (len(line) > most)}”"
