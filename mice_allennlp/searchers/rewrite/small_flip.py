"""A flip that says more of the model than a rewrite does, and so goes first."""

from mice_allennlp.searchers.cause.removal import without
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.searchers.proposers.draft import SURE, keeps_the_text
from mice_allennlp.trials.goal import Attempt

_MOST_WORDS, _MOST_JUDGED = 2, 6


def small_flip(problem: Problem, best: Attempt) -> Attempt | None:
    """
    One that reads well. It is a word or two, where the model is wrong; or it changes a word that
    has no bearing on the label, and that decides, since the label also flips if it merely goes; or
    it is far smaller than the `best`, which does not keep the text.
    """
    if not (problem.goal.takes_small_flip and problem.panel and problem.judges_reading):
        return None
    if not best.flips or (best.edit.size <= _MOST_WORDS and problem.goal.corrects_the_model):
        return None
    small = [each for each in problem.flips() if each.edit.size <= _MOST_WORDS]
    wanted: tuple[str, ...] = ("meaningful", "readable", "brittle")
    if not keeps_the_text(best):
        small = [each for each in problem.flips() if 2 * each.edit.size <= best.edit.size]
    elif not problem.goal.corrects_the_model:
        small, wanted = [each for each in small if _decides(problem, each)], ("brittle",)
    # A removal goes first, since it brings in no word that might be the real cause.
    small.sort(key=lambda x: (not problem.has_judged(x.edit), bool(x.edit.changes[0].new.strip())))
    for attempt in small[:_MOST_JUDGED]:
        edit = attempt.edit
        if (
            problem.panel.reading(edit) >= SURE
            and problem.verdict(edit) in wanted
            and not problem.harms(edit)
            and problem.scorer.can_confirm(edit.text)
            and (confirmed := problem.confirmed(edit)).flips
        ):
            return confirmed
    return None


def _decides(problem: Problem, flip: Attempt) -> bool:
    change, *others = flip.edit.changes
    removal = without(flip.edit.original, [change.span]) if change.new.strip() else flip.edit
    return not others and removal.text in problem.attempts and problem.attempts[removal.text].flips
