"""Putting another word in the place of one that the predictor rests on."""

from scipy.special import expit

from mice_allennlp.searchers.proposers.draft import Draft
from mice_allennlp.text.edits import Change
from mice_allennlp.text.words import Span

# A word with this log-probability in its place is as likely as not to read well.
_EVEN, _SPREAD = -5.0, 2.0
# Where the whole text is dear to score, so few words and fills are tried.
_SITES_IF_DEAR, _FILLS_IF_DEAR = 4, 4


def swap_words(draft: Draft) -> None:
    problem, text, limits = draft.problem, draft.text, draft.limits
    if problem.changes_subject or not problem.judges_reading:
        return
    if not (editor := problem.editors.of_words()):
        return
    sites, fills = (limits.sites, limits.fills)
    if not problem.scores_whole:
        sites, fills = min(sites, _SITES_IF_DEAR), min(fills, _FILLS_IF_DEAR)
    words = [word for word in draft.words if _is_a_word(word, text)][:sites]
    problem.watch.check()
    found = editor.suggest(problem.scorer.example, words, problem.goal.label, fills, problem.rng)
    ranked = sorted(
        (rank, place, filling)
        for place, each in enumerate(found)
        for rank, filling in enumerate(sorted(each, key=lambda f: -f.log_prob)[:fills])
    )
    draft.offer(
        (Change.fitted(text, words[place], new), float(expit((log_prob - _EVEN) / _SPREAD)))
        for _, place, ((new,), log_prob) in ranked
        if new.strip().casefold() != words[place].of(text).casefold()
    )


def _is_a_word(span: Span, text: str) -> bool:
    """And no mark, nor somebody's handle."""
    return any(map(str.isalnum, span.of(text))) and not text[: span.start].endswith("@")
