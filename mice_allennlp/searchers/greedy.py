from collections.abc import Sequence
from typing import Any, Optional

from mice_allennlp.editors import Editor
from mice_allennlp.edits import Change, Edit
from mice_allennlp.maskers import Masker
from mice_allennlp.searchers.effects import obstacle
from mice_allennlp.searchers.problem import Attempt, Problem
from mice_allennlp.searchers.proposals import Proposal, proposals, shortlist
from mice_allennlp.searchers.searcher import Searcher, require_at_least
from mice_allennlp.searchers.sites import Sites
from mice_allennlp.words import Span

# How many nats of awkwardness are as bad as one more changed word.
NATS_A_WORD = 3.0
# A change joins the round's best one if it is worth at least this share of it.
COMPANY = 0.4
# From this round on, each trial holds one more change than in the round before.
HASTE = 3
GOOD_ENOUGH = 1.0


@Searcher.register("greedy")
class GreedySearcher(Searcher):
    """
    The default search. Registered as `greedy`.

    Each round asks the editor for many ways to change a few important words, guesses from one
    gradient which would help, scores only the most promising, and keeps those that did help.

    # Parameters

    sites : how many words or phrases a round asks the editor about.
    fills : how many suggestions it asks for at each.
    trials : how many of those the predictor scores.
    rounds : the most rounds.
    """

    def __init__(
        self,
        sites: int = 10,
        fills: int = 24,
        trials: int = 6,
        rounds: int = 20,
        irreducible: bool = True,
        max_calls: Optional[int] = 300,
        **kwargs: Any,
    ) -> None:
        super().__init__(irreducible=irreducible, max_calls=max_calls, **kwargs)
        require_at_least(1, sites=sites, fills=fills, trials=trials, rounds=rounds)
        self.sites, self.fills, self.trials, self.rounds = sites, fills, trials, rounds

    def search(self, problem: Problem, masker: Masker, editor: Editor) -> None:
        current, sites = problem.confirmed(problem.unedited), Sites()
        ranked = problem.ranked(masker, current.edit, obstacle(problem, current))
        for number in range(self.rounds):
            chosen = sites.choose(current.edit.text, ranked, self.sites)
            if not chosen:
                return
            proposed = proposals(problem, current, editor, chosen, self.fills)
            bundle = max(1, number + 2 - HASTE)
            best = shortlist(problem, current.edit, proposed, self.trials * bundle)
            better = self._try(problem, current, _bundles(best, self.trials))
            if problem.flips():
                return
            if better is not current:
                ranked = self._reranked(problem, masker, ranked, current, better)
                current = better

    def _try(self, problem: Problem, current: Attempt, trials: list[list[Change]]) -> Attempt:
        """Scores the trials, then the helpful ones together. Returns where to go on from."""
        scored = []
        for changes in trials:
            for attempt in problem.attempt([current.edit.then(changes)]):
                extra = max(0.5, self._cost(problem, attempt) - self._cost(problem, current))
                if attempt.flips and extra <= len(changes) + GOOD_ENOUGH:
                    return attempt
                scored.append(((attempt.margin - current.margin) / extra, changes, attempt))
        scored.sort(key=lambda each: -each[0])
        if problem.flips() or not scored or scored[0][0] <= 0:
            return current
        top, kept, best = scored[0]
        for worth, changes, _ in scored[1:]:
            if best.flips or worth < COMPANY * top:
                break
            if not any(_clash(a, b) for a in kept for b in changes):
                for attempt in problem.attempt([current.edit.then([*kept, *changes])]):
                    if attempt.margin > best.margin:
                        kept, best = [*kept, *changes], attempt
        return best

    def _reranked(
        self, problem: Problem, masker: Masker, ranked: list[Span], old: Attempt, new: Attempt
    ) -> list[Span]:
        if masker.needs_gradients:
            return problem.ranked(masker, new.edit, obstacle(problem, new))
        # Ranking by occlusion again would cost more than a round, so the words keep their order.
        step = Edit.between(old.edit.text, new.edit.text)
        order = {step.moved(word): rank for rank, word in enumerate(ranked)}
        return sorted(problem.editable(new.edit), key=lambda word: order.get(word, len(order)))

    def _cost(self, problem: Problem, attempt: Attempt) -> float:
        return attempt.edit.size + problem.readability.awkwardness([attempt.edit])[0] / NATS_A_WORD

    def _choose(self, problem: Problem, flips: list[Attempt]) -> Attempt:
        return min(flips, key=lambda attempt: self._cost(problem, attempt))


def _bundles(best: Sequence[Proposal], count: int) -> list[list[Change]]:
    """Deals the changes out to `count` trials."""
    trials: list[list[Change]] = [[] for _ in range(min(count, len(best)))]
    for proposal in best:
        free = [t for t in trials if not any(_clash(proposal.change, other) for other in t)]
        if free:
            min(free, key=len).append(proposal.change)
    return trials


def _clash(a: Change, b: Change) -> bool:
    """Changes side by side were each written for the other's old words."""
    return a.start <= b.end + 1 and b.start <= a.end + 1
