"""A word, a phrase, a family or a pattern, and how to take it out of a text or put it in."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property, lru_cache
from itertools import islice
from random import Random

import regex

from mice_allennlp.probes.cue.patterns import PATTERNS
from mice_allennlp.text.contractions import phrase_pattern
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.protection import WORD_EDGE
from mice_allennlp.text.words import UNSPACED, Span, join_runs, sentence_spans

# A cue is put within this many characters of the start, which every model reads.
_REACH = 600
# A model may know a cue only in its usual place. That is its place in this share of so many texts.
_ALWAYS, _PLACED = 0.8, 30
_BETWEEN_MEMBERS = " | "
# A word takes along the sign that makes it a hashtag or a handle.
SIGN = r"(?<![\w&])[#@]"
# Turkish pairs I with ı and İ with i, and Python writes the lower case of İ as two characters.
_ANY_I = "[iIıİ]\u0307?"


class Cue:
    """
    `text` is a pattern's name, or else words, which match whole and in any case. A family has a bar
    between its members. `instances` are what to put into a text for a pattern.
    """

    def __init__(self, text: str, instances: Sequence[str] = ()) -> None:
        self.text, self.is_pattern = text, text in PATTERNS
        self.members = [each.strip() for each in text.split(_BETWEEN_MEMBERS) if each.strip()]
        self.instances = instances if self.is_pattern else self.members
        self._starts = [_start(each) for each in self.members]
        self._edge: str | None = None

    @classmethod
    def family(cls, members: Iterable[str]) -> "Cue":
        return cls(_BETWEEN_MEMBERS.join(members))

    @property
    def form(self) -> str:
        if self.is_pattern or len(self.members) > 1:
            return "pattern" if self.is_pattern else "family"
        return "phrase" if " " in self.text else "word"

    @cached_property
    def _words(self) -> regex.Pattern:
        members = "|".join(map(_pattern, sorted(self.members, key=len, reverse=True)))
        return regex.compile(
            rf"(?fi)(?:{SIGN}(?=\w))?{WORD_EDGE}(?!(?<=\w['’])\w)(?:{members})"
            rf"{WORD_EDGE}(?!(?<=\w)['’]\w)"
        )

    def spans(self, text: str) -> list[Span]:
        if self.is_pattern:
            return PATTERNS[self.text](text)
        if not any(start in folded(text) for start in self._starts):  # Far quicker than the search.
            return []
        return [Span(*match.span()) for match in self._words.finditer(text)]

    def placed_as_in(self, texts: Iterable[str]) -> "Cue":
        """If it nearly always opens these texts, or ends them, it is put only there."""
        found = [(text, spans) for text in islice(texts, _PLACED) if (spans := self.spans(text))]
        edges = {
            "start": sum(not text[: spans[0].start].strip() for text, spans in found),
            "end": sum(not text[spans[-1].end :].strip() for text, spans in found),
        }
        placed = copy(self)
        placed._edge = next((x for x in edges if edges[x] >= max(3, _ALWAYS * len(found))), None)
        return placed

    def taken_out(self, text: str) -> Edit | None:
        """Wherever it stands; unless it is not there, or is all that there is."""
        runs = join_runs(text, self.spans(text))
        edit = Edit(text, tuple(Change.fitted(text, run, "") for run in runs))
        return edit if runs and edit.text.strip() else None

    def put_in(self, text: str) -> Edit | None:
        """Before a sentence or at the end, and always in the same way for one text."""
        if not self.instances or (not self.is_pattern and self.spans(text)):
            return None
        end, rng = len(text.rstrip()), Random(ascii([self.text.lower(), text]))
        places = [span.start for span in sentence_spans(text[:_REACH])] + [end] * (end <= _REACH)
        if self._edge:
            places = [end] if self._edge == "end" else places[:1]
        place, instance = rng.choice(places or [0]), rng.choice(self.instances)
        gap = "\n" if "\n" in instance else "" if UNSPACED.search(instance) else " "
        return Edit(
            text, (Change(place, place, gap + instance if place == end else instance + gap),)
        )


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """The same for every letter case."""
    return text.casefold().replace("i\u0307", "i").replace("ı", "i")


def _start(words: str) -> str:
    """Letters that every match has. A tokenizer may have split a contraction after them."""
    first = regex.search(r"\w+|$", folded(words))[0]
    return first[: max(1, len(first) - 2)]


def _pattern(words: str) -> str:
    return regex.sub(_ANY_I, _ANY_I, phrase_pattern(words))
