from mice_allennlp.searchers.rewrite.searcher import RewriteSearcher

__all__ = ["RewriteSearcher"]
