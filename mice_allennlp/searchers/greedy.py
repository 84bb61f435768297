from mice_allennlp.searchers.searcher import Searcher


@Searcher.register("greedy")
class GreedySearcher(Searcher):
    pass
