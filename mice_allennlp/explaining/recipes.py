"""What each `find` looks for, and by what means. No searcher, editor or judge knows the word."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from mice_allennlp.concurrency.lazy import NotLoaded
from mice_allennlp.explaining import solutions
from mice_allennlp.explanation import Explanation
from mice_allennlp.judges.panel import Panel
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.searchers import Problem
from mice_allennlp.searchers.proposers import (
    Proposer,
    add_a_sentence,
    even_in_doubt,
    reword,
    rewrite,
    rewrite_everything,
    swap_words,
    take_out,
    whatever_it_means,
)
from mice_allennlp.trials.goal import Goal


@dataclass(frozen=True)
class Recipe:
    """
    # Parameters

    verdict : the one that is wanted. With none, the smallest flip is.
    proposers : for the default searcher, in the order of their cost.
    writes : whether the edit may have new words. If not, the searcher `cause` finds it, and no
        editor, judge or metric is loaded.
    is_minimal : whether the edit ends at the flip.
    finished : adds what else the record says of the edit.
    """

    name: str
    verdict: str | None = None
    proposers: tuple[Proposer, ...] = ()
    writes: bool = True
    is_minimal: bool = True
    takes_small_flip: bool = False
    finished: Callable[[Explanation, Problem], Explanation] = lambda record, problem: record

    def aimed(self, goal: Goal, panel: Panel | None) -> Goal:
        """Where meaning is not judged, the most that can be asked is that an edit reads well."""
        verdict = self.verdict if panel and panel.gives_verdicts else None
        return replace(
            goal,
            verdict="readable" if panel and verdict and not panel.asks("meaning") else verdict,
            is_minimal=self.is_minimal,
            keeps_meaning=self.verdict == "brittle",
            takes_small_flip=self.takes_small_flip,
        )

    def check(self, editor_rewrites: bool, searcher_proposes: bool) -> None:
        if not (self.is_minimal or (editor_rewrites and searcher_proposes)):
            raise NotLoaded(
                f'find "{self.name}" rewrites whole sentences, which takes an instruction model as '
                'the editor, and the searcher "rewrite". Leave both at their defaults, or name '
                "such a model."
            )


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            "meaningful",
            "meaningful",
            (take_out, swap_words, rewrite, whatever_it_means, add_a_sentence, even_in_doubt),
            finished=solutions.with_unchanged,
        ),
        Recipe(
            "complete",
            "meaningful",
            (rewrite_everything,),
            is_minimal=False,
            finished=solutions.with_reader_label,
        ),
        Recipe(
            "brittle", "brittle", (take_out, swap_words, reword, whatever_it_means, even_in_doubt)
        ),
        Recipe("any"),
        Recipe("cause", writes=False, finished=solutions.with_evidence),
    )
}
# Where the user asks for no kind, a small flip that shows a fault of the model goes first.
DEFAULT = replace(RECIPES["meaningful"], takes_small_flip=True)


def recipe_for(find: str | None) -> Recipe:
    if find is not None and find not in RECIPES:
        raise MiceError(f'find is "{find}". Use one of {quoted(RECIPES)}.')
    return DEFAULT if find is None else RECIPES[find]
