"""Asking less of the changes that were offered, where none gave the edit that is wanted."""

from mice_allennlp.searchers.proposers.draft import Draft


def whatever_it_means(draft: Draft) -> None:
    """An edit that reads well says something of the model, whatever it means."""
    before = draft.current, draft.taken
    draft.extend(draft.surely_reads_well)
    if not draft.current.flips:
        draft.current, draft.taken = before
    draft.settle_for(draft.surely_reads_well)


def even_in_doubt(draft: Draft) -> None:
    """With changes that the judge of reading only just passes."""
    if not (draft.has_a_readable_flip or draft.problem.needs_an_offensive_edit()):
        draft.settle_for(draft.reads_well)
