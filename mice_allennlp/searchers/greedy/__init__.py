from mice_allennlp.searchers.greedy.searcher import GreedySearcher

__all__ = ["GreedySearcher"]
