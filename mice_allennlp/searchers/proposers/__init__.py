"""
The proposers of the default search. Each is a function that offers changes to a `Draft`, which
scores them, has them judged, and builds an edit of the best.
"""

from mice_allennlp.searchers.proposers.additions import add_a_sentence
from mice_allennlp.searchers.proposers.complete import rewrite_everything
from mice_allennlp.searchers.proposers.draft import Draft, Proposer
from mice_allennlp.searchers.proposers.removals import take_out
from mice_allennlp.searchers.proposers.rewrites import reword, rewrite
from mice_allennlp.searchers.proposers.settling import even_in_doubt, whatever_it_means
from mice_allennlp.searchers.proposers.swaps import swap_words

__all__ = [
    "Draft",
    "Proposer",
    "add_a_sentence",
    "even_in_doubt",
    "reword",
    "rewrite",
    "rewrite_everything",
    "swap_words",
    "take_out",
    "whatever_it_means",
]
