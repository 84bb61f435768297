from mice_allennlp.searchers.cause.searcher import CauseSearcher

__all__ = ["CauseSearcher"]
