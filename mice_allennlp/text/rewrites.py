"""A rewritten sentence as a patch on the user's own, less what merely tidies it."""

import regex
from rapidfuzz.distance import DamerauLevenshtein

from mice_allennlp.text.alignment import plain
from mice_allennlp.text.edits import Change, Edit

# A longer word that differs in one letter is nearly always the same word, spelled otherwise.
_SHORTEST_RESPELLED = 6
_WORDS = regex.compile(r"\s*(\w(?:.*\w)?)\s*")

_PAIRED, _QUESTION = ('"“”„«»', "()", "[]"), "?¿"


def as_edit(sentence: str, written: str) -> Edit:
    """Spaces, letter case, punctuation and spelling stay the user's, wherever no word changes."""
    found = Edit.between(sentence, written).changes
    worded = [c for c in found if not _only_tidies(c.span.of(sentence), c.new)]
    # New words that take one quote or bracket take its partner, and a new start can end a question.
    needed = [m for m in _PAIRED if any(_recounts(sentence, change, m) for change in worded)]
    needed += (
        [_QUESTION] if worded and not any(map(str.isalnum, sentence[: worded[0].start])) else []
    )
    changes = (c for c in found if c in worded or any(_recounts(sentence, c, m) for m in needed))
    return Edit(sentence, tuple(_within_its_spaces(sentence, change) for change in changes))


def _recounts(sentence: str, change: Change, marks: str) -> bool:
    """Whether it leaves more or fewer of the `marks`."""
    return sum(map(change.span.of(sentence).count, marks)) != sum(map(change.new.count, marks))


def _within_its_spaces(sentence: str, change: Change) -> Change:
    """Where words replace words, a space such as that in "good ," is the user's own."""
    old, new = (_WORDS.fullmatch(each) for each in (change.span.of(sentence), change.new))
    if not (old and new):
        return change
    return Change(change.start + old.start(1), change.start + old.end(1), new[1])


def _only_tidies(old: str, new: str) -> bool:
    old, new = (regex.sub(r"[\p{P}`´|<>]", "", plain(each)) for each in (old, new))
    is_long = old.isalpha() and len(old) >= _SHORTEST_RESPELLED and old[0] == new[:1]
    return old == new or (is_long and DamerauLevenshtein.distance(old, new) == 1)
