from mice_allennlp.searchers.greedy import GreedySearcher
from mice_allennlp.searchers.linear import LinearSearcher
from mice_allennlp.searchers.paper import PaperSearcher
from mice_allennlp.searchers.problem import Attempt, Problem
from mice_allennlp.searchers.searcher import Searcher, Solution

__all__ = [
    "Attempt",
    "GreedySearcher",
    "LinearSearcher",
    "PaperSearcher",
    "Problem",
    "Searcher",
    "Solution",
]
