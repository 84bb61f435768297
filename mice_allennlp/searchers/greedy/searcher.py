from typing import Any, Optional

from mice_allennlp.editors import Editor
from mice_allennlp.maskers import Masker
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.searchers.greedy.draft import Draft, Options, Trial
from mice_allennlp.searchers.greedy.sites import sites_in_order
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.searchers.searcher import Searcher
from mice_allennlp.trials.goal import Attempt

# For so many rounds, a change waits if it showed no gain or the judges do not pass it.
_PATIENT_ROUNDS = 3
# The number of sites that share a round's `trials`.
_BEST_SITES = 2
# A gain of less than this share of what the flip lacks says nothing of a site.
_NEGLIGIBLE = 0.01


@Searcher.register("greedy")
class GreedySearcher(Searcher):
    """
    The search for the smallest flip, by changes of single words. Registered as `greedy`.

    Each round asks the editor for new words at the masker's next few sites. It tries the editor's
    first choice at each, and further choices at the sites where that helped most. The strongest
    changes join the edit until the label flips, and weaker ones wait for later rounds. Where a
    verdict is wanted, the changes that the judges pass go first.

    # Parameters

    sites : how many words or phrases a round asks the editor about.
    fills : how many suggestions it asks for at each.
    trials : how many of those are tried, beyond each site's first.
    rounds : the most rounds.
    """

    def __init__(
        self,
        sites: int = 8,
        fills: int = 16,
        trials: int = 8,
        rounds: int = 20,
        irreducible: bool = True,
        max_calls: Optional[int] = 300,
        **kwargs: Any,
    ) -> None:
        super().__init__(irreducible=irreducible, max_calls=max_calls, **kwargs)
        require_at_least(1, "searcher", sites=sites, fills=fills, trials=trials, rounds=rounds)
        self.sites, self.fills, self.trials, self.rounds = sites, fills, trials, rounds

    def search(self, problem: Problem, masker: Masker, editor: Editor) -> None:
        self.go_on(problem, masker, editor, problem.confirmed(problem.unedited))

    def go_on(self, problem: Problem, masker: Masker, editor: Editor, start: Attempt) -> None:
        """Adds changes to those of `start` until the label flips, or until it gives up."""
        draft = Draft(problem, start)
        sites = sites_in_order(problem, masker, start)[: self.rounds * self.sites]
        rounds = [sites[first : first + self.sites] for first in range(0, len(sites), self.sites)]
        waiting: list[Trial] = []
        best, moved = 0.0, False
        for number, some in enumerate(rounds, 1):
            # Beside a quick predictor the editor is the cost, so it rests while its words help.
            if moved and problem.is_quick and not problem.goal.verdict:
                options = draft.reused(some)
            else:
                options = draft.suggested(editor, some, self.fills)
            waiting += self._tried(draft, options)
            best, before = max([best, *(each.gain for each in waiting)]), draft.attempt
            strong = [each for each in waiting if each.flips or each.gain > best / (2 * number)]
            draft.add(strong, is_patient=number <= _PATIENT_ROUNDS)
            moved = draft.attempt.margin > before.margin
            if number == len(rounds) or (number >= _PATIENT_ROUNDS and not moved):
                draft.add(each for each in waiting if each.gain >= 0)
            if draft.attempt.flips:
                return

    def _tried(self, draft: Draft, options: Options) -> list[Trial]:
        first = draft.tried([(site, c) for site, changes in options.items() for c in changes[:1]])
        if any(each.flips and each.size == 1 for each in first) and not draft.problem.goal.verdict:
            return first
        sites, count = [each.site for each in sorted(first, key=Trial.rank)], self.trials
        # A bare label or a sure model does not tell sites apart, and the best is seldom brittle.
        least = -draft.attempt.margin * _NEGLIGIBLE
        is_flat = draft.problem.scores_whole and all(each.gain <= least for each in first)
        if is_flat or draft.problem.goal.keeps_meaning:
            count *= len(sites)
        else:
            sites = sites[:_BEST_SITES]
        more = sorted((i, site, c) for site in sites for i, c in enumerate(options[site][1:]))
        return first + draft.tried([(site, change) for _, site, change in more[:count]])
