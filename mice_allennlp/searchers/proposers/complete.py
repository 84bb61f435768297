"""Rewriting every sentence that speaks for the old label, so that the text hangs together."""

from mice_allennlp.searchers.cause.removal import without
from mice_allennlp.searchers.proposers.draft import Draft
from mice_allennlp.searchers.proposers.sentence import Sentence, prose
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.sentences import with_sentence, within


def rewrite_everything(draft: Draft) -> None:
    """
    In the text's order, and the editor reads its own earlier changes. A sentence that will not
    turn round, or not read well, is taken out, since it would contradict the others.
    """
    problem, edit = draft.problem, draft.problem.unedited
    stubborn = []
    for sentence in _for_the_old_label(draft):
        rewrite, is_good = _best_rewrite(draft, sentence, edit)
        if rewrite:
            edit = with_sentence(edit, sentence.span, rewrite)
            problem.report(edit)
        stubborn += [] if is_good else [sentence.span]
    if stubborn and len(stubborn) < len(draft.sentences):
        rest = edit.without(c for c in edit.changes if any(c.span.within(s) for s in stubborn))
        gone = without(draft.text, stubborn).changes
        kept = [c for c in rest.changes if not any(c.span.overlaps(g.span) for g in gone)]
        shorter = Edit(draft.text, tuple(sorted([*kept, *gone])))
        edit = shorter if problem.allows(shorter) else edit
    problem.attempt([edit])


def _best_rewrite(draft: Draft, sentence: Sentence, edit: Edit) -> tuple[Edit | None, bool]:
    problem, found = draft.problem, []
    # A first try often fails by copying what came before, so the second does not see that.
    for before in (edit, None)[: draft.limits.tries]:
        if option := sentence.rewritten(None, problem.goal.label, before):
            rewrite = within(Edit(draft.text, option.changes), sentence.span)
            if not draft.speaks_as_wanted(rewrite) or problem.harms(
                Edit(draft.text, option.changes)
            ):
                continue
            if draft.reads_well(rewrite) and not any(problem.opposes([rewrite.text])):
                return rewrite, True
            found.append(rewrite)
    return max(found, key=problem.quality, default=None), False


def _for_the_old_label(draft: Draft) -> list[Sentence]:
    """By the judge of meaning; or else, or where it is unsure, by the predictor."""
    problem, sentences = draft.problem, prose(draft)
    if len(problem.scorer.example.inputs) > 1:  # There one sentence can decide alone.
        return [each for each in sentences if each.span == draft.sentence_of(draft.words[0])]
    texts = [each.original for each in sentences]
    opposed = problem.opposes(texts)
    leanings = problem.panel.leanings(texts) if problem.panel else [0.0] * len(texts)
    found = zip(sentences, opposed, leanings, problem.margins(texts), strict=True)
    return [
        sentence
        for sentence, opposes, leaning, margin in found
        if opposes or (margin < 0 and (leaning < 0 or not any(opposed)))
    ]
