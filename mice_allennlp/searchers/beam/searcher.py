from collections.abc import Callable
from functools import partial
from typing import Any

from mice_allennlp.classifiers import Target
from mice_allennlp.editors import Editor
from mice_allennlp.maskers import Masker
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.searchers.searcher import Searcher
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.words import Span, top_share


class BeamSearcher(Searcher):
    """
    Rounds of masking a share of the words and sampling fills, as in section 2.4 of the paper.
    A subclass says which shares to try.

    # Parameters

    rounds : the most rounds. Each edits the candidates that the last one kept.
    beam : how many candidates to keep, by the contrast label's probability.
    levels : how many shares to try on a candidate.
    samples : how many fills to draw at each level.
    max_share : the greatest share of the words to mask at once.
    """

    def __init__(
        self,
        rounds: int = 3,
        beam: int = 3,
        levels: int = 4,
        samples: int = 15,
        max_share: float = 0.55,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        require_at_least(1, "searcher", rounds=rounds, beam=beam, levels=levels, samples=samples)
        if not 0 < max_share <= 1:
            raise MiceError(f"searcher.max_share is {max_share}. Use more than 0, and at most 1.")
        self.rounds, self.beam, self.levels = rounds, beam, levels
        self.samples, self.max_share = samples, max_share

    def search(self, problem: Problem, masker: Masker, editor: Editor) -> None:
        candidates = [problem.unedited]
        for _ in range(self.rounds):
            for edit in candidates:
                if ranked := problem.ranked(masker, edit, Target(problem.original_label)):
                    self._try_shares(partial(self._flips_at, problem, editor, edit, ranked))
            if problem.flips():
                return
            candidates = [attempt.edit for attempt in problem.closest(self.beam)] or candidates

    def _try_shares(self, flips_at: Callable[[float], bool]) -> None:
        raise NotImplementedError

    def _flips_at(
        self, problem: Problem, editor: Editor, edit: Edit, ranked: list[Span], share: float
    ) -> bool:
        mask = top_share(edit.text, ranked, share)
        problem.watch.check()
        fillings = editor.sample(
            problem.example(edit), mask, problem.contrast_label, self.samples, problem.rng
        )
        attempts = problem.attempt(edit.filled(mask, filling.texts) for filling in fillings)
        return any(attempt.flips for attempt in attempts)
