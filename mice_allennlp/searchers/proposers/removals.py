"""Taking out what the predictor rests on: a word, its hashtag, or its clause."""

import regex

from mice_allennlp.searchers.cause.removal import without
from mice_allennlp.searchers.proposers.draft import Draft
from mice_allennlp.text.words import Span, word_spans

# What can often go whole: an aside in brackets, and a clause with the mark that sets it off.
_ASIDE = regex.compile(r"\([^()]*\)|[,;] [^,;.!?()]+(?=[.!?]*$)|^[^,;.!?()]+, ")
_TOKEN = regex.compile(r"[#@]\w+|\w+(?:-\w+)+")
# The most that go whole. In a longer sentence, a swapped word is the smaller edit.
_WORDS_OF_AN_ASIDE, _WORDS_OF_A_SENTENCE = 8, 4
# A lone word is often needed by its neighbours.
_PROMISE_OF_A_WORD = 0.6
_SITES_IF_DEAR = 2


def take_out(draft: Draft) -> None:
    problem, text = draft.problem, draft.text
    if not problem.judges_reading:  # Nothing could tell a fluent change from a broken one.
        return
    found = []
    for word in draft.words[: draft.limits.sites if problem.scores_whole else _SITES_IF_DEAR]:
        for span, promise in _around(word, draft.sentence_of(word), text).items():
            changes = without(text, [span], problem.constraints.protected).changes
            found += [(change, promise) for change in changes]
    draft.offer(found)


def _around(word: Span, sentence: Span, text: str) -> dict[Span, float]:
    def holding(pattern: regex.Pattern) -> list[Span]:
        matches = pattern.finditer(sentence.of(text))
        spans = (Span(sentence.start + m.start(), sentence.start + m.end()) for m in matches)
        return [span for span in spans if span.overlaps(word)]

    limits = dict.fromkeys(holding(_ASIDE), _WORDS_OF_AN_ASIDE) | {sentence: _WORDS_OF_A_SENTENCE}
    wholes = [span for span, most in limits.items() if len(word_spans(span.of(text))) <= most]
    tokens = dict.fromkeys(holding(_TOKEN), 1.0) or {word: _PROMISE_OF_A_WORD}
    return tokens | dict.fromkeys(wholes, 1.0)
