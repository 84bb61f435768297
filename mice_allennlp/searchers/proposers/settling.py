"""Asking less of the changes that were offered, where none gave the edit that is wanted."""

from mice_allennlp.searchers.proposers.draft import MOST_IN_A_SENTENCE, Draft


def whatever_it_means(draft: Draft) -> None:
    """An edit that reads well says something of the model, whatever it means."""
    before = draft.current, draft.taken
    draft.extend(draft.surely_reads_well)
    if not draft.current.flips:
        draft.current, draft.taken = before
    draft.settle_for(draft.surely_reads_well)


def even_in_doubt(draft: Draft) -> None:
    """With more changes in a sentence, and then with those that the judge only just passes."""
    if draft.has_a_readable_flip or draft.problem.needs_an_offensive_edit():
        return
    for most in (draft.most_in_a_sentence, MOST_IN_A_SENTENCE):
        draft.most_in_a_sentence = most
        for passes in (draft.surely_reads_well, draft.reads_well):
            if not draft.current.flips or draft.problem.verdict(draft.current.edit) == "garbled":
                draft.settle_for(passes)
