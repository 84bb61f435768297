"""Adding a sentence, where the new label takes content that the text has no place for."""

from itertools import combinations

from mice_allennlp.searchers.proposers.draft import Draft
from mice_allennlp.text.edits import Change, Edit

_MOST_JUDGED = 6


def add_a_sentence(draft: Draft) -> None:
    """
    One or two that are typical of the new label, if none is of the old one. No swapped word makes
    an ordinary message spam, and it has nothing to turn round.
    """
    problem = draft.problem
    if draft.has_a_readable_flip or len(problem.scorer.example.inputs) > 1 or not problem.panel:
        return
    typical = problem.editors.of_sentences().typical_sentences
    new = [each for each in typical(problem.goal.label) if each not in draft.text]
    if typical(problem.original_label):
        return
    edits = [_ending_in(draft.text, each) for each in new]
    # The judges miss some abuse. Where they see it in one of these, the others may well be too.
    if [each for each in edits if not problem.allows(each) or problem.harms(each)]:
        return
    edits += [_ending_in(draft.text, _joined(*pair)) for pair in combinations(new, 2)]
    flips = [each.edit for each in problem.assessed(edits) if each.flips]
    for edit in sorted(flips, key=lambda each: each.size)[:_MOST_JUDGED]:
        if (attempt := problem.if_flips(edit)) and not problem.shortfall(edit):
            draft.current, draft.taken = attempt, []
            return


def _ending_in(text: str, sentences: str) -> Edit:
    end = len(text.rstrip())
    return Edit(text, (Change(end, end, _joined(text[:end], sentences)[end:]),))


def _joined(first: str, second: str) -> str:
    return f"{first}. {second}" if first[-1:].isalnum() else f"{first} {second}"
