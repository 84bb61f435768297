from typing import Any, Optional

from mice_allennlp.editors import Editor
from mice_allennlp.maskers import Masker
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.searchers.greedy import GreedySearcher
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.searchers.proposers.draft import Draft, Limits
from mice_allennlp.searchers.proposers.rewrites import rewrite
from mice_allennlp.searchers.rewrite.small_flip import small_flip
from mice_allennlp.searchers.rewrite.undoing import undone
from mice_allennlp.searchers.searcher import Searcher, Solution
from mice_allennlp.trials.goal import Attempt


@Searcher.register("rewrite")
class RewriteSearcher(Searcher):
    """
    The default search. Registered as `rewrite`.

    The problem's proposers offer changes in turn, the cheapest first, until the label flips by an
    edit that the judges pass. Then what it does not need is undone. Where they find no flip, or
    there are no proposers, single words are changed as in `greedy`.

    # Parameters

    rewrites : the most that the editor is asked for in a row. `find: complete` has no such limit.
    tries : the most for one sentence, and for a whole text of up to 40 words.
    sites, fills, trials, rounds : as for `greedy`. The first two also hold for the proposers.
    """

    loads_its_editors = True

    def __init__(
        self,
        rewrites: int = 12,
        tries: int = 3,
        sites: int = 8,
        fills: int = 16,
        trials: int = 8,
        rounds: int = 20,
        irreducible: bool = True,
        max_calls: Optional[int] = 300,
        **kwargs: Any,
    ) -> None:
        kwargs |= {"irreducible": irreducible, "max_calls": max_calls}
        super().__init__(**kwargs)
        require_at_least(1, "searcher", rewrites=rewrites, tries=tries)
        self.limits = Limits(sites, fills, rewrites, tries)
        self.greedy = GreedySearcher(sites, fills, trials, rounds, **kwargs)

    def solve(
        self, problem: Problem, masker: Masker, editor: Any = None, alternatives: int | None = None
    ) -> list[Solution]:
        solutions = []
        if problem.proposers or not problem.editors.of_words():
            solutions = super().solve(problem, masker, None, alternatives)
            if lead := small_flip(problem, solutions[0].attempt):
                rest = [each for each in solutions if each.attempt.edit != lead.edit]
                is_wanted = not problem.shortfall(solutions[0].attempt.edit)
                return [Solution(lead), *(rest if is_wanted else rest[: len(solutions) - 1])]
            if solutions[0].attempt.flips or not _may_go_on(problem):
                return solutions
        words = problem.editors.of_words()
        return self.greedy.solve(problem, masker, words, alternatives) if words else solutions

    def search(self, problem: Problem, masker: Masker, editor: Editor) -> None:
        draft = Draft(problem, masker, self.limits)
        for propose in problem.proposers or [rewrite]:
            if not draft.is_as_wanted:
                propose(draft)
        if problem.flips() or not (problem.has_probabilities and _may_go_on(problem)):
            return
        # Rewrites that came part of the way are worth more than single words in their place.
        if draft.current.edit.changes and (words := problem.editors.of_words()):
            self.greedy.go_on(problem, masker, words, draft.current)

    def reduced(self, problem: Problem, flip: Attempt) -> Solution:
        return Solution(*undone(problem, flip))


def _may_go_on(problem: Problem) -> bool:
    """With single words. Where the label takes abuse, they find only nonsense in its place."""
    return problem.goal.is_minimal and not problem.needs_an_offensive_edit()
