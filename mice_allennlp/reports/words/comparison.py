"""What became of the first model's results on the second."""

from collections.abc import Iterator

from mice_allennlp.reports.comparison import Comparison
from mice_allennlp.reports.words.finding import Finding, share

# Two outcomes that divide one kind of result, what that kind is called, and their two sentences.
_PAIRS = {
    ("remains", "fixed"): (
        "fault",
        "The second model still has {} of the first (brittle flips and failed probes).",
        "It has fixed {}.",
    ),
    ("new_failure", "passes"): (
        "probe edit",
        "The second model fails {} that the first one passed.",
        "It still passes {}.",
    ),
    ("missed", "kept"): (
        "meaningful edit",
        "The second model misses {} that changed the first one's label.",
        "It still follows {}.",
    ),
    ("stopped_flipping", "still_flips"): (
        "other edit",
        "The second model keeps its label under {} that flipped the first one.",
        "It still flips under {}.",
    ),
}
_CAVEAT = (
    "These edits were searched against the first model, which flatters the second: it may have "
    "faults that only a fresh search would find."
)


def findings(comparison: Comparison) -> Iterator[Finding]:
    for (first, second), (noun, leading, following) in _PAIRS.items():
        count, others = len(comparison.rows[first]), len(comparison.rows[second])
        if total := count + others:
            rest = Finding(following.format(share(others, total, noun)), {"outcome": second})
            yield Finding(
                leading.format(share(count, total, noun)),
                {"outcome": first if count else second},
                [rest] if count and others else [],
                is_alarming=count > 0 and first != "stopped_flipping",
            )
    rows = share(len(comparison.differ), len(comparison.compared), "row")
    yield Finding(f"Before any edit, the two models disagree on {rows}.", {"differs": "1"})
    if comparison.was_searched:
        yield Finding(_CAVEAT)
