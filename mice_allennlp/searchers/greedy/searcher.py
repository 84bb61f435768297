from contextlib import suppress
from typing import Any, Optional

from mice_allennlp.classifiers import BudgetSpent
from mice_allennlp.common.timing import spent_on
from mice_allennlp.editors import Editor
from mice_allennlp.maskers import Masker
from mice_allennlp.searchers.goal import Attempt
from mice_allennlp.searchers.greedy.clauses import Effort
from mice_allennlp.searchers.greedy.judged import JudgedSearch
from mice_allennlp.searchers.greedy.proposals import Proposal, proposals, shortlist
from mice_allennlp.searchers.greedy.sentence_scoring import sentence_gains
from mice_allennlp.searchers.greedy.sites import Sites, apart
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.searchers.searcher import Searcher, require_at_least
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.words import Span, top_share

# This many nats of awkwardness are as bad as one more changed word.
_NATS_A_WORD = 2.0
# A change is dropped if it is worth less than this share of its round's best.
_LEAST_WORTH = 0.1
# After each so many rounds without a flip, a round takes on more sites, and changes not yet scored.
_PATIENT_ROUNDS = 3
_ROUNDS_A_GRADIENT = 3
# The share of the calls that a judged search may spend. The rest is for finding any flip at all.
_JUDGED_SHARE = 0.6
_MOST_MASKED = 0.8


@Searcher.register("greedy")
class GreedySearcher(Searcher):
    """
    The search that changes single words. Registered as `greedy`.

    With judges and a kind of edit to find, it rewrites a sentence a round: see `judged.py`.

    Otherwise, or if that ends with no flip, each round asks the editor for many ways to change
    important words, estimates from one gradient which would help, scores the likeliest on their
    own sentences, and adds the best of those to the edit for as long as they bring a flip closer.
    If the rounds end with no flip, it starts again without the estimate.

    # Parameters

    sites : how many words or phrases a round asks the editor about.
    fills : how many suggestions it asks for at each.
    trials : how many of those are scored on their sentences.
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
        require_at_least(1, sites=sites, fills=fills, trials=trials, rounds=rounds)
        self.sites, self.fills, self.trials, self.rounds = sites, fills, trials, rounds

    def search(self, problem: Problem, masker: Masker, editor: Editor) -> None:
        problem.scorer.quantized_gradients = True
        start = problem.confirmed(problem.unedited)
        ranked = problem.ranked(masker, start.edit, problem.goal.target(start))
        current, order = start, ranked
        if problem.goal.verdict and ranked:
            current = self._judged(problem, masker, editor, ranked)
            if problem.flips():
                return
            order = self._reranked(problem, masker, ranked, start, current)
        if problem.has_probabilities:
            self._guided(problem, masker, editor, current, order)
        if not problem.flips():
            self._unguided(problem, editor, start, ranked)
        if not (problem.flips() or problem.has_probabilities):
            self._sampled(problem, editor, ranked)

    def _judged(
        self, problem: Problem, masker: Masker, editor: Editor, ranked: list[Span]
    ) -> Attempt:
        """The kind that was asked for; failing that, any that reads well. Returns the closest."""
        assert problem.panel and problem.goal.verdict
        editors = [editor, *problem.extra_editors]
        effort = Effort(self.sites, self.fills, self.trials)
        search = JudgedSearch(problem, problem.panel, masker, editors, ranked, effort)
        for wanted, rounds in ((problem.goal.verdict, self.rounds), ("readable", self.rounds // 4)):
            with suppress(BudgetSpent):
                search.run(wanted, rounds, _JUDGED_SHARE * problem.scorer.calls_left)
        return search.current

    def _guided(
        self, problem: Problem, masker: Masker, editor: Editor, current: Attempt, ranked: list[Span]
    ) -> None:
        sites = Sites()
        for number in range(self.rounds):
            chosen = sites.choose(
                current.edit.text, ranked, self.sites * (1 + number // _PATIENT_ROUNDS)
            )
            if not chosen:
                return
            proposed = proposals(problem, current, editor, chosen, self.fills)
            helpful = self._helpful(problem, current, proposed)
            if number >= _PATIENT_ROUNDS:
                helpful = apart([*helpful, *(p.change for p in proposed if p.merit > 0)])
            better = current if problem.flips() else self._add(problem, current, helpful)
            if problem.flips():
                return
            if better is not current:
                if (number + 1) % _ROUNDS_A_GRADIENT:
                    step = Edit.between(current.edit.text, better.edit.text)
                    problem.scorer.keep_gradients(step, problem.goal.target(better))
                ranked = self._reranked(problem, masker, ranked, current, better)
                current = better

    def _unguided(
        self, problem: Problem, editor: Editor, start: Attempt, ranked: list[Span]
    ) -> None:
        """A saturated model's gradient can hide the decisive change, so go by the editor alone."""
        words = ranked[: self.sites * self.trials]
        proposed = proposals(problem, start, editor, words, self.fills) if words else []
        most: float = self.rounds * self.trials
        if not problem.has_probabilities:
            most = min(most, problem.scorer.calls_left / 2)
        for proposal in sorted(proposed, key=lambda each: -each.log_prob)[: int(most)]:
            if any(each.flips for each in problem.screened(start.edit.then([proposal.change]))):
                return

    def _sampled(self, problem: Problem, editor: Editor, ranked: list[Span]) -> None:
        """Where no one change moves a bare label: masks more and more words, as the paper does."""
        edit, label, rng = problem.unedited, problem.contrast_label, problem.rng
        for number in range(self.rounds if ranked else 0):
            # Such a model's ranking is mostly ties, so each round breaks them anew.
            order = sorted(ranked, key=lambda word: ranked.index(word) * rng.random())
            mask = top_share(edit.text, order, _MOST_MASKED * (number + 1) / self.rounds)
            with spent_on("editor"):
                fillings = editor.sample(problem.example(edit), mask, label, self.trials, rng)
            problem.attempt(edit.filled(mask, filling.texts) for filling in fillings)
            if problem.flips():
                return

    def _helpful(
        self, problem: Problem, current: Attempt, proposed: list[Proposal]
    ) -> list[Change]:
        """Scores the best changes on their sentences, and orders them by gain for their cost."""
        changes = [each.change for each in shortlist(problem, current.edit, proposed, self.trials)]
        now = _cost(problem, current.edit)
        worth = {
            change: gain / max(1.0, _cost(problem, current.edit.then([change])) - now) ** 0.5
            for change, gain in zip(changes, sentence_gains(problem, current, changes), strict=True)
        }
        least = max(0.0, _LEAST_WORTH * max(worth.values(), default=0.0))
        return apart(sorted((c for c in worth if worth[c] > least), key=lambda c: -worth[c]))

    def _add(self, problem: Problem, current: Attempt, waiting: list[Change]) -> Attempt:
        """Adds changes until the label flips; several at a time, while the flip is far off."""
        best, count = current, 1
        kept: list[Change] = []
        while waiting and not best.flips:
            added, waiting = waiting[:count], waiting[count:]
            for attempt in problem.screened(current.edit.then([*kept, *added])):
                gain = (attempt.margin - best.margin) / len(added)
                if gain > 0:
                    best, kept = attempt, [*kept, *added]
                    count = int(min(2 * count + 1, max(1, -best.margin / gain / 2)))
        return best

    def _reranked(
        self, problem: Problem, masker: Masker, ranked: list[Span], old: Attempt, new: Attempt
    ) -> list[Span]:
        if masker.needs_gradients:
            return problem.ranked(masker, new.edit, problem.goal.target(new))
        # Ranking by occlusion again would cost more than a round, so the words keep their order.
        step = Edit.between(old.edit.text, new.edit.text)
        order = {step.moved(word): rank for rank, word in enumerate(ranked)}
        return sorted(problem.editable(new.edit), key=lambda word: order.get(word, len(order)))

    def _choose(self, problem: Problem, flips: list[Attempt]) -> Attempt:
        if len(flips) == 1:
            return flips[0]
        return min(flips, key=lambda attempt: _cost(problem, attempt.edit))


def _cost(problem: Problem, edit: Edit) -> float:
    return edit.size + problem.readability.awkwardness([edit])[0] / _NATS_A_WORD
