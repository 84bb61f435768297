"""One plain sentence about a run."""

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
