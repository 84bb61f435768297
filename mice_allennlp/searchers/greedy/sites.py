"""Where the greedy search changes a text, and in what order."""

from string import punctuation

from mice_allennlp.maskers import Masker
from mice_allennlp.searchers.problem import SHORT_TEXT, Problem
from mice_allennlp.text.words import Span, join_runs
from mice_allennlp.trials.goal import Attempt

# The most words of a longer text that are scored alone.
_SCORED_ALONE = 48
# The words that a phrase takes in before and after its own.
_REACHES = ((1, 0), (0, 1), (1, 1), (2, 2))


def sites_in_order(problem: Problem, masker: Masker, attempt: Attempt) -> list[Span]:
    """The words of the attempt's text, its punctuation, and then phrases around the words."""
    text = attempt.edit.text
    ranked = problem.ranked(masker, attempt.edit, problem.goal.target(attempt))
    ranked.sort(key=lambda word: word.of(text) in punctuation)
    if len(ranked) > SHORT_TEXT:
        ranked = _by_their_own_scores(problem, text, ranked)
    words = sorted(ranked)
    place = {word: i for i, word in enumerate(words)}
    phrases = (
        run
        for before, after in _REACHES
        for word in ranked
        for run in join_runs(text, words[max(0, place[word] - before) : place[word] + after + 1])
        if run.overlaps(word)
    )
    return list(dict.fromkeys([*ranked, *phrases]))


def _by_their_own_scores(problem: Problem, text: str, ranked: list[Span]) -> list[Span]:
    """A word's importance has no sign. As a text of its own, it shows which side it is on."""
    count = int(max(0, min(_SCORED_ALONE, problem.scorer.calls_left / 4)))
    words = list(dict.fromkeys(word.of(text) for word in ranked))[:count]
    by_margin = sorted(zip(problem.margins(words), range(len(words)), words, strict=True))
    place = {word: i for i, (*_, word) in enumerate(by_margin)}
    keys = {word: i + 2 * place.get(word.of(text), count) for i, word in enumerate(ranked)}
    return sorted(ranked, key=keys.__getitem__)
