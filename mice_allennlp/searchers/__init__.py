from mice_allennlp.searchers.beam import LinearSearcher, PaperSearcher
from mice_allennlp.searchers.cause import CauseSearcher
from mice_allennlp.searchers.constraints import Constraints
from mice_allennlp.searchers.greedy import GreedySearcher
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.searchers.rewrite import RewriteSearcher
from mice_allennlp.searchers.searcher import Searcher, Solution
from mice_allennlp.trials.goal import Attempt

__all__ = [
    "Attempt",
    "CauseSearcher",
    "Constraints",
    "GreedySearcher",
    "LinearSearcher",
    "PaperSearcher",
    "Problem",
    "RewriteSearcher",
    "Searcher",
    "Solution",
]
