"""Undoing what neither the flip nor its sentence needs."""

from mice_allennlp.classifiers import BudgetSpent
from mice_allennlp.judges.panel import Panel
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.sentences import changed_spans, short_sentences, with_sentence, within
from mice_allennlp.text.words import Span, word_spans
from mice_allennlp.trials.goal import Attempt

# A change has no bearing on the label if it moves the judge's log-odds by less than this.
_BEARING = 0.8
# How much of its score for reading a sentence may lose by an undoing.
_TOLERANCE = 0.05
# Changes with this many words between them seldom depend on each other.
_APART = 3


def undone(problem: Problem, flip: Attempt) -> tuple[Attempt, bool | None]:
    """With whether it was shown to be irreducible. A complete edit keeps all its sentences."""
    if not problem.goal.is_minimal:
        return flip, None
    try:
        flip = _fewest_sentences(problem, flip)
        return _without_restyling(problem, flip), True
    except BudgetSpent:
        return flip, False


def _fewest_sentences(problem: Problem, flip: Attempt) -> Attempt:
    """Drops whole sentences while the flip holds: first those that the judges doubt most."""
    edit = flip.edit

    def worth(span: Span) -> tuple[float, int]:
        return problem.quality(within(edit, span)), -within(edit, span).size

    sentences = short_sentences(edit.original)
    # One that was taken out went with a space, which joins it to its neighbour's changes.
    for change in (c for c in edit.changes if any(s.within(c.span) for s in sentences)):
        flip = problem.if_flips(flip.edit.without([change])) or flip
    for span in sorted(changed_spans(flip.edit, sentences), key=worth):
        flip = problem.if_flips(with_sentence(flip.edit, span, Edit(""))) or flip
    return flip


def _without_restyling(problem: Problem, flip: Attempt) -> Attempt:
    """Only the judges can tell what a sentence needs, so without them it stays as written."""
    panel = problem.panel
    if not (panel and panel.asks("meaning") and panel.asks("reads")):
        return flip
    for span, sentence in panel.changed(flip.edit).items():
        old, new = panel.leanings([sentence.original, sentence.text])
        # A judge that sees no bearing in the whole sentence cannot tell which change has one.
        for change in sentence.changes if new - old > _BEARING else ():
            if not (_stands_apart(sentence, change) and _only_restyles(panel, sentence, change)):
                continue
            smaller = with_sentence(flip.edit, span, sentence.without([change]))
            if attempt := problem.if_flips(smaller):
                flip, sentence = attempt, sentence.without([change])
    return flip


def _stands_apart(sentence: Edit, change: Change) -> bool:
    """The judges miss the broken grammar of half a rephrasing, as in "I discourage you do"."""
    text, others = sentence.original, sentence.without([change]).changes
    gaps = (text[min(each.end, change.end) : max(each.start, change.start)] for each in others)
    is_word_for_word = len(word_spans(change.span.of(text))) == len(word_spans(change.new))
    return bool(others) and (is_word_for_word or all(len(word_spans(g)) >= _APART for g in gaps))


def _only_restyles(panel: Panel, sentence: Edit, change: Change) -> bool:
    """It says nothing of the label, alone or beside the others, and the sentence reads as well."""
    alone, rest = Edit(sentence.original, (change,)), sentence.without([change])
    for before, after in ((sentence.original, alone.text), (rest.text, sentence.text)):
        old, new = panel.leanings([before, after])
        if new - old > _BEARING:
            return False
    now, then = panel.ask("reads", [sentence, rest])
    keeps_meaning = len({each.passes for each in panel.ask("meaning", [sentence, rest])}) == 1
    return keeps_meaning and then.score >= now.score - _TOLERANCE
