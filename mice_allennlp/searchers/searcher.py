from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Optional

from allennlp.common import Registrable

from mice_allennlp.classifiers import BudgetSpent
from mice_allennlp.editors import Editor
from mice_allennlp.maskers import Masker
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.searchers.reduction import reduced
from mice_allennlp.trials.goal import Attempt

_MOST_JUDGED = 8
# What each changed word costs, as a part of the score for reading.
_WORD = 0.03


class Solution(NamedTuple):
    attempt: Attempt
    irreducible: bool | None = None  # False if the calls ran out first; None if not looked into


class Searcher(Registrable):
    """
    Looks for the smallest edit that flips the label. A subclass needs only `search`.

    # Parameters

    irreducible : whether to undo and trim the changes that the flip does not need.
    min_probability : the least probability of the contrast label that counts as a flip.
    alternatives : how many more edits to look for, each with none of the others' changes.
    max_calls : the most predictor calls for one row and contrast label. Default: no limit.
    """

    default_implementation = "rewrite"

    loads_its_editors = False  # If so, it gets none, and takes what it needs from its problem.

    def __init__(
        self,
        irreducible: bool = False,
        min_probability: float = 0.0,
        alternatives: int = 0,
        max_calls: Optional[int] = None,
    ) -> None:
        if not 0 <= min_probability < 1:
            raise MiceError(f"searcher.min_probability is {min_probability}. Use 0 up to 0.99….")
        require_at_least(0, "searcher", alternatives=alternatives)
        require_at_least(2, "searcher", max_calls=max_calls)
        self.irreducible, self.min_probability = irreducible, min_probability
        self.alternatives, self.max_calls = alternatives, max_calls

    def search(self, problem: Problem, masker: Masker, editor: Editor) -> None:
        """Makes attempts with `problem.attempt` until one flips, or until it gives up."""
        raise NotImplementedError

    def solve(
        self, problem: Problem, masker: Masker, editor: Any, alternatives: int | None = None
    ) -> list[Solution]:
        """Distinct flips, the best first; or else the one closest attempt."""
        problem = replace(problem, goal=replace(problem.goal, min_probability=self.min_probability))
        solutions: list[Solution] = []
        while len(solutions) <= (self.alternatives if alternatives is None else alternatives):
            with suppress(BudgetSpent):
                self.search(problem, masker, editor)
            solution = self._best(problem)
            if solution is None:
                break
            solutions.append(solution)
            problem = problem.avoiding(solution.attempt.edit)
        if solutions:
            return sorted(
                solutions,
                key=lambda each: (problem.shortfall(each.attempt.edit), each.attempt.edit.size),
            )
        if problem.needs_an_offensive_edit():  # Its near misses are what the judges overlooked.
            return [Solution(problem.confirmed(problem.unedited))]
        edits = [attempt.edit for attempt in problem.closest(len(problem.attempts))]
        if problem.goal.verdict:  # A miss that reads well shows what the model resists.
            edits.sort(key=lambda x: not problem.has_judged(x) or problem.verdict(x) == "garbled")
        usable = (e for e in edits if problem.scorer.can_confirm(e.text) and not problem.harms(e))
        return [Solution(problem.confirmed(next(usable, problem.unedited)))]

    def reduced(self, problem: Problem, flip: Attempt) -> Solution:
        """The flip without what it does not need."""
        return Solution(*reduced(problem, flip))

    def _best(self, problem: Problem) -> Solution | None:
        while flips := problem.flips():
            best = _of_the_best_kind(problem, flips)
            solution = self.reduced(problem, best) if self.irreducible else Solution(best)
            edit = solution.attempt.edit
            if problem.harms(edit) or not problem.scorer.can_confirm(edit.text):
                problem.attempts.pop(edit.text, None)
            elif (confirmed := problem.confirmed(edit)).flips:
                return solution._replace(attempt=confirmed)
        return None


def _of_the_best_kind(problem: Problem, flips: list[Attempt]) -> Attempt:
    """The smallest flip of the kind that is wanted; or else of the next best kind."""
    known = [flip for flip in flips if problem.has_judged(flip.edit)]
    judged = [*known, *flips[:_MOST_JUDGED]]
    if wanted := next((flip for flip in judged if not problem.shortfall(flip.edit)), None):
        return wanted

    def rank(flip: Attempt) -> tuple[bool, float]:
        """Short of what is wanted, it matters more how well an edit reads than how small it is."""
        reading = problem.panel.reading(flip.edit) if problem.panel else 1.0
        return problem.verdict(flip.edit) in (None, "garbled"), flip.edit.size * _WORD - reading

    return min(judged, key=rank)
