from collections.abc import Iterable
from typing import Any, Optional

import numpy as np

from mice_allennlp.classifiers import BudgetSpent
from mice_allennlp.maskers import Masker, OcclusionMasker
from mice_allennlp.maskers.occlusion import by_halving
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.searchers.cause.removal import without
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.searchers.reduction import drop_needless
from mice_allennlp.searchers.searcher import Searcher, Solution
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.words import Span
from mice_allennlp.trials.goal import Attempt


@Searcher.register("cause")
class CauseSearcher(Searcher):
    """
    The least to take out of a text for the label to change. Registered as `cause`.

    A cue is a word, in all the places where it stands. Each round leaves out the masker's next few
    cues in turn, or all of them if the masker is `occlusion`, and takes out those that help, the
    best first, until the label flips. Then each cue that the flip does not need is put back.
    It writes nothing, and so needs no editor.

    # Parameters

    cues : how many of the masker's cues a round tries.
    rounds : the most rounds.
    """

    loads_its_editors = True

    def __init__(
        self,
        cues: int = 12,
        rounds: int = 6,
        irreducible: bool = True,
        max_calls: Optional[int] = 600,
        **kwargs: Any,
    ) -> None:
        super().__init__(irreducible=irreducible, max_calls=max_calls, **kwargs)
        require_at_least(1, "searcher", cues=cues, rounds=rounds)
        self.cues, self.rounds = cues, rounds

    def search(self, problem: Problem, masker: Masker, editor: Any = None) -> None:
        cues, current = _Cues(problem), problem.confirmed(problem.unedited)
        order, count = list(cues.places), len(cues.places)
        if not isinstance(masker, OcclusionMasker):
            ranked = problem.ranked(masker, current.edit, problem.goal.target(current))
            order, count = list(dict.fromkeys(map(cues.name, ranked))), self.cues
        order = [cue for cue in order if problem.allows(cues.removal([cue]))]
        gone: list[str] = []
        for _ in range(self.rounds):
            tried, order = order[:count], order[count:]
            for cue in cues.helpful(tried, gone, current):
                for attempt in problem.attempt([cues.removal([*gone, cue])]):
                    if attempt.margin >= current.margin:
                        current, gone = attempt, [*gone, cue]
                if current.flips:
                    return
            # A cue that did nothing may matter once others have gone.
            order += [cue for cue in tried if cue not in gone]

    def reduced(self, problem: Problem, flip: Attempt) -> Solution:
        cues = _Cues(problem)
        gone = cues.missing(flip.edit)

        def drops(needless: list[str]) -> bool:
            nonlocal flip, gone
            fewer = [cue for cue in gone if cue not in needless]
            if attempt := problem.if_flips(cues.removal(fewer)):
                flip, gone = attempt, fewer
            return bool(attempt)

        before = None
        try:
            while gone != before:
                before = gone
                drop_needless(sorted(gone, key=lambda cue: -len(cues.places[cue])), drops)
        except BudgetSpent:
            return Solution(flip, False)
        return Solution(flip, True)


class _Cues:
    """The words of a text that may be taken out, whatever their letter case."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.text = problem, problem.unedited.text
        self.places: dict[str, list[Span]] = {}
        for word in problem.editable(problem.unedited):
            self.places.setdefault(self.name(word), []).append(word)

    def name(self, word: Span) -> str:
        return word.of(self.text).casefold()

    def removal(self, cues: Iterable[str]) -> Edit:
        words = [word for cue in cues for word in self.places[cue]]
        return without(self.text, words, self.problem.constraints.protected)

    def missing(self, edit: Edit) -> list[str]:
        """The cues that `edit` takes out."""
        return [
            cue
            for cue, words in self.places.items()
            if all(any(c.span.overlaps(word) for c in edit.changes) for word in words)
        ]

    def helpful(self, cues: list[str], gone: list[str], current: Attempt) -> list[str]:
        """Those whose going brings the flip closer, the best for its number of words first."""
        problem = self.problem

        def gains(groups: list[np.ndarray]) -> np.ndarray:
            texts = [self.removal([*gone, *(cues[i] for i in group)]).text for group in groups]
            return np.array(problem.margins(texts)) - current.margin

        found = by_halving(len(cues), gains, problem.scorer.calls_left / 2)
        if not found.any():  # As with a bare label. Then a cue counts by what it says alone.
            alone = cues[: int(min(len(cues), problem.scorer.calls_left / 2))]
            found[: len(alone)] = -np.array(problem.margins(alone))
        enough = np.minimum(found, -current.margin + 1e-9)
        worth = enough / np.sqrt([len(self.places[cue]) for cue in cues])
        return [cues[i] for i in np.lexsort((-found, -worth)) if found[i] > 0]
