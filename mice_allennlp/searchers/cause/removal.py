"""Taking words out of a text, with the spaces and marks that they would leave stranded."""

from collections.abc import Iterable, Sequence

import regex

from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.words import UNSPACED, Span, join_runs, touching

# What goes with a removed stretch. Each pattern is for the text before it and the text after it,
# and their groups go. The first pair that fits, and takes nothing protected, decides.
_STRANDED = [
    (regex.compile(rf"(?r){before}"), regex.compile(after))
    for before, after in (
        (r"\w([./-])", r"()(?!\w)"),  # the dot of "sandman.caltech"
        (r"(?<!\w)()", r"([./@-])\w"),  # that of "caltech.edu"
        (r"(?:^|[\n,;:.!?(]) *()", r"([,;] +)"),  # the comma of "Great, it works"
        (r"\w([,;] +)", r"()(?:[.!?)\n]|\Z)"),  # that of "long, dull."
        (r"\w( +)", r"()(?!\w)"),
        (r"(?:^|\s)[\p{Ps}\p{Pi}\"']*()", r"( +)\S"),
        (r"( )", r"()(?!\w)"),
    )
]


def without(text: str, words: Iterable[Span], protected: Sequence[Span] = ()) -> Edit:
    """
    The edit that takes out the `words`.

        without("sandman.caltech.edu", [Span(8, 15)]).text == "sandman.edu"
    """
    runs: list[Span] = []
    for run in join_runs(text, words):
        is_joined = runs and text[runs[-1].end : run.start] in tuple("./@-")
        if is_joined and not any(map(Span(runs[-1].end, run.start).overlaps, protected)):
            run = Span(runs.pop().start, run.end)
        runs.append(run)
    spans = touching(_with_stranded(text, run, protected) for run in runs)
    return Edit(text, tuple(Change(*span, _filler(text, span)) for span in spans))


def _with_stranded(text: str, run: Span, protected: Sequence[Span]) -> Span:
    for before, after in _STRANDED:
        left, right = before.match(text, 0, run.start), after.match(text, run.end)
        if left and right:
            span = Span(left.start(1), right.end(1))
            if not any(map(span.overlaps, protected)):
                return span
    return run


def _filler(text: str, span: Span) -> str:
    """A space, where two words would otherwise run together."""
    sides = text[: span.start][-1:] + text[span.end : span.end + 1]
    return " " if len(sides) == 2 and sides.isalnum() and not UNSPACED.search(sides) else ""
