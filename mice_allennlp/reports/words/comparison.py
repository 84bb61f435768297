"""What became of the first model's results on the second."""

from collections.abc import Iterator

from mice_allennlp.findings.comparison import Comparison, Replayed
from mice_allennlp.findings.wording import counted, share
from mice_allennlp.reports.summary import Summary
from mice_allennlp.reports.words.finding import Finding
from mice_allennlp.reports.words.performance import sentences

# Two outcomes that divide one kind of result, what that kind is called, and their two sentences.
_PAIRS = {
    ("remains", "fixed"): (
        "fault",
        "The second model still has {} of the first (brittle flips and failed probes).",
        "It is rid of {}.",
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


def accuracy(replayed: Replayed) -> list[str]:
    """The sentence that a comparison opens with, if it has gold labels."""
    if not replayed.performance:
        return []
    right, (first, second) = replayed.performance.accuracy, replayed.models
    before, after = (round(right.rows * (1 - each)) for each in (right.before, right.after))
    return [
        f"The second model{f' ({second})' if second else ''} is wrong on "
        f"{share(after, right.rows, 'labelled row')}, and the first"
        f"{f' ({first})' if first else ''} on {before or 'none'}."
    ]


def performance(replayed: Replayed) -> Iterator[Finding]:
    if found := replayed.performance:
        yield from (Finding(text, is_brief=True) for text in sentences(found))
    elif replayed.unmeasured_because:
        yield Finding(f"Accuracy is not compared. {replayed.unmeasured_because}", is_brief=True)


def headline(summary: Summary) -> str:
    edits, rows = counted(summary.marks["edited"], "edit"), counted(summary.rows, "row")
    return f"{edits} of {rows}, replayed on the second model."


def findings(comparison: Comparison) -> Iterator[Finding]:
    for (first, second), (noun, leading, following) in _PAIRS.items():
        count, others = len(comparison.outcomes[first]), len(comparison.outcomes[second])
        if total := count + others:
            rest = Finding(following.format(share(others, total, noun)), {"outcome": second})
            yield Finding(
                leading.format(share(count, total, noun)),
                {"outcome": first if count else second},
                [rest] if count and others else [],
                is_alarming=count > 0 and first != "stopped_flipping",
            )
    rows = share(len(comparison.differ), comparison.rows, "row")
    yield Finding(f"Before any edit, the two models disagree on {rows}.", {"differs": "1"})
    if comparison.was_searched:
        yield Finding(_CAVEAT)
