from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Optional

from allennlp.common import Registrable

from mice_allennlp.classifiers import BudgetSpent
from mice_allennlp.common.errors import MiceError
from mice_allennlp.editors import Editor
from mice_allennlp.maskers import Masker
from mice_allennlp.searchers.goal import Attempt
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.searchers.reduction import reduced

_MOST_JUDGED = 8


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

    def __init__(
        self,
        irreducible: bool = False,
        min_probability: float = 0.0,
        alternatives: int = 0,
        max_calls: Optional[int] = None,
    ) -> None:
        if not 0 <= min_probability < 1:
            raise MiceError(f"searcher.min_probability is {min_probability}. Use 0 up to 0.99….")
        require_at_least(0, alternatives=alternatives)
        require_at_least(2, max_calls=2 if max_calls is None else max_calls)
        self.irreducible, self.min_probability = irreducible, min_probability
        self.alternatives, self.max_calls = alternatives, max_calls

    def search(self, problem: Problem, masker: Masker, editor: Editor) -> None:
        """Makes attempts with `problem.attempt` until one flips, or until it gives up."""
        raise NotImplementedError

    def solve(self, problem: Problem, masker: Masker, editor: Editor) -> list[Solution]:
        """Distinct flips, the best first; or else the one closest attempt."""
        problem = replace(
            problem, min_probability=self.min_probability, allows_gradients=masker.allows_gradients
        )
        solutions: list[Solution] = []
        while len(solutions) <= (
            self.alternatives if problem.alternatives is None else problem.alternatives
        ):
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
                key=lambda each: (_shortfall(problem, each.attempt), each.attempt.edit.size),
            )
        edits = (attempt.edit for attempt in problem.closest(len(problem.attempts)))
        closest = next((e for e in edits if problem.scorer.can_confirm(e.text)), problem.unedited)
        return [Solution(problem.confirmed(closest))]

    def _best(self, problem: Problem) -> Solution | None:
        while flips := problem.flips():
            best = self._choose(problem, _of_the_best_kind(problem, flips))
            solution = (
                Solution(*self._reduced(problem, best)) if self.irreducible else Solution(best)
            )
            if not problem.scorer.can_confirm(solution.attempt.edit.text):
                del problem.attempts[solution.attempt.edit.text]
            elif (confirmed := problem.confirmed(solution.attempt.edit)).flips:
                return solution._replace(attempt=confirmed)
        return None

    def _reduced(self, problem: Problem, flip: Attempt) -> tuple[Attempt, bool | None]:
        return reduced(problem, flip)

    def _choose(self, problem: Problem, flips: list[Attempt]) -> Attempt:
        return flips[0]


def _shortfall(problem: Problem, attempt: Attempt) -> int:
    return problem.goal.shortfall(problem.verdict(attempt.edit)) if problem.goal.verdict else 0


def _of_the_best_kind(problem: Problem, flips: list[Attempt]) -> list[Attempt]:
    """The smallest flip of the kind that is wanted; or else those of the next best kind."""
    if problem.goal.verdict is None:
        return flips
    kinds: dict[int, list[Attempt]] = {}
    for flip in flips[:_MOST_JUDGED]:
        kinds.setdefault(_shortfall(problem, flip), []).append(flip)
        if 0 in kinds:
            break
    return kinds[min(kinds)]


def require_at_least(least: int, **settings: int) -> None:
    for name, value in settings.items():
        if value < least:
            raise MiceError(f"searcher.{name} is {value}. Use {least} or more.")
