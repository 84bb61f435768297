"""Making a flip irreducible: undoing and trimming every change that it does not need."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from mice_allennlp.classifiers import BudgetSpent
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.words import Span, word_spans
from mice_allennlp.trials.goal import Attempt

Part = TypeVar("Part")


def reduced(problem: Problem, flip: Attempt) -> tuple[Attempt, bool]:
    """
    The reduced flip, and whether it was shown to be irreducible before the calls ran out.
    Where a verdict is wanted, no step may make the verdict worse.
    """

    def accepts(smaller: Edit) -> bool:
        nonlocal flip
        attempt = problem.if_flips(smaller)
        if not attempt or problem.shortfall(attempt.edit) > problem.shortfall(flip.edit):
            return False
        flip = attempt
        return True

    before, gains = None, _gains(problem)
    try:
        # Changes interact, so one that was needed may not be after another has gone.
        while flip is not before:
            before = flip
            weakest = sorted(flip.edit.changes, key=lambda change: gains.get(change, 0.0))
            drop_needless(weakest, lambda some: accepts(flip.edit.without(some)))
            for change in flip.edit.changes:
                any(map(accepts, _trimmed(flip.edit, change)))
    except BudgetSpent:
        return flip, False
    return flip, True


def _gains(problem: Problem) -> dict[Change, float]:
    """How much closer the search came, for each change, in the first attempt that had it."""
    gains: dict[Change, float] = {}
    (best,) = problem.margins([problem.unedited.text])
    for attempt in problem.attempts.values():
        new = [change for change in attempt.edit.changes if change not in gains]
        gains |= {change: (attempt.margin - best) / len(new) for change in new}
        best = max(best, attempt.margin)
    return gains


def drop_needless(parts: Sequence[Part], drops: Callable[[list[Part]], bool]) -> None:
    """Offers each part to `drops`, in groups that double when it takes them, and else halve."""
    waiting, count = list(parts), 1
    while waiting:
        is_dropped = drops(waiting[:count])
        if is_dropped or count == 1:
            del waiting[:count]
        count = max(1, min(2 * count if is_dropped else count // 2, len(waiting) // 2))


def _trimmed(edit: Edit, change: Change) -> Iterator[Edit]:
    edits = (edit.replacing(change, shorter) for shorter in _trims(edit.original, change))
    return (each for each in edits if each and each.size < edit.size)


def _trims(text: str, change: Change) -> Iterator[Change]:
    """The change with one word less at either end: an old one kept, a new one dropped, or both."""
    old = [
        Span(w.start + change.start, w.end + change.start) for w in word_spans(change.span.of(text))
    ]
    new = word_spans(change.new)
    for kept, dropped in ((1, 1), (0, 1), (1, 0)):
        if kept > len(old) or dropped > len(new) or (kept, dropped) == (len(old), len(new)):
            continue
        for at_start in (True, False):
            olds = old[kept:] if at_start else old[: len(old) - kept]
            news = new[dropped:] if at_start else new[: len(new) - dropped]
            edge = change.end if at_start else change.start
            span = Span(olds[0].start, olds[-1].end) if olds else Span(edge, edge)
            words = change.new[news[0].start : news[-1].end] if news else ""
            yield Change.fitted(text, span, words)
