"""Making a flip irreducible: undoing and trimming every change that it does not need."""

from collections.abc import Iterator

from mice_allennlp.classifiers import BudgetSpent
from mice_allennlp.judges.panel import Panel
from mice_allennlp.searchers.first_order import usefulness
from mice_allennlp.searchers.goal import Attempt
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.sentences import clause_spans, with_sentence
from mice_allennlp.text.words import Span, word_spans

# The fluency guard: how many nats more awkward a smaller edit may read.
TOLERANCE = 1.5
# The same under judges: how much of their score a sentence may lose.
_JUDGED_TOLERANCE = 0.05


def reduced(problem: Problem, flip: Attempt) -> tuple[Attempt, bool]:
    """The reduced flip, and whether it was shown to be irreducible before the calls ran out."""
    reduction = _Reduction(problem, flip)
    try:
        reduction.run()
    except BudgetSpent:
        return reduction.best, False
    return reduction.best, True


class _Reduction:
    def __init__(self, problem: Problem, flip: Attempt) -> None:
        self.problem, self.best = problem, flip

    def run(self) -> None:
        # Changes interact, so one that was needed may not be after another has gone.
        while True:
            before = self.best
            self._undo_sentences()
            self._undo()
            self._trim()
            if self.best is before:
                return

    def _undo_sentences(self) -> None:
        """Under judges a sentence's changes belong together, so they can go only together."""
        if not (self.problem.panel and self.problem.goal.verdict):
            return
        changed = self.problem.panel.changed(self.best.edit)
        reads = self.problem.panel.ask("reads", list(changed.values()))
        for _, span in sorted(zip((opinion.score for opinion in reads), changed, strict=True)):
            self._accepts(with_sentence(self.best.edit, span, Edit("")))

    def _undo(self) -> None:
        """Undoes the least useful changes in groups, which halve on failure, down to one."""
        waiting = list(self.best.edit.changes)
        if len(waiting) > 5:
            waiting.sort(key=usefulness(self.problem, self.best).__getitem__)
        count = max(1, len(waiting) // 3)
        while waiting:
            if self._accepts(self.best.edit.without(waiting[:count])) or count == 1:
                del waiting[:count]
                count = max(1, min(count, len(waiting) // 3))
            else:
                count //= 2

    def _trim(self) -> None:
        waiting = list(self.best.edit.changes)
        while waiting:
            change, edit = waiting.pop(), self.best.edit
            for shorter in _trims(edit.original, change):
                smaller = edit.replacing(change, shorter)
                if smaller is not None and smaller.size < edit.size and self._accepts(smaller):
                    waiting.append(shorter)
                    break

    def _accepts(self, smaller: Edit) -> bool:
        if not self.problem.allows(smaller):
            return False
        judged = bool(self.problem.goal.verdict)
        if self._brings_back_a_clause(smaller) if judged else self._is_more_awkward(smaller):
            return False
        attempt = self.problem.if_flips(smaller)
        # Judging whole sentences costs more than the predictor, so that comes last.
        if attempt is None or (judged and not self._is_judged_as_well(smaller)):
            return False
        self.best = attempt
        return True

    def _is_more_awkward(self, smaller: Edit) -> bool:
        now, then = self.problem.readability.awkwardness([self.best.edit, smaller])
        return then > now + TOLERANCE

    def _brings_back_a_clause(self, smaller: Edit) -> bool:
        """One that speaks for the old label. The search has had most of them judged already."""

        def opposed(sentence: Edit) -> int:
            clauses = clause_spans(sentence.text)
            return sum(self._panel.opposes([clause.of(sentence.text) for clause in clauses]))

        return any(opposed(new) > opposed(old) for old, new in self._altered(smaller))

    def _is_judged_as_well(self, smaller: Edit) -> bool:
        for pair in self._altered(smaller):
            now, then = self._panel.ask("reads", pair)
            if then.score < now.score - _JUDGED_TOLERANCE:
                return False
        problem = self.problem
        shortfalls = [problem.goal.shortfall(problem.verdict(e)) for e in (self.best.edit, smaller)]
        return shortfalls[1] <= shortfalls[0]

    def _altered(self, smaller: Edit) -> Iterator[tuple[Edit, Edit]]:
        """Each sentence that `smaller` still changes, but otherwise: as it is, and would be."""
        sentences = self._panel.changed(self.best.edit)
        for span, new in self._panel.changed(smaller).items():
            old = next(each for s, each in sentences.items() if s.overlaps(span))
            if old != new:
                yield old, new

    @property
    def _panel(self) -> Panel:
        assert self.problem.panel
        return self.problem.panel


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
