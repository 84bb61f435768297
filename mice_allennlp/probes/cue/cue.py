"""A word, a phrase or a pattern, and how to take it out of a text or put it in."""

from collections.abc import Sequence
from random import Random

import regex

from mice_allennlp.probes.cue.patterns import PATTERNS
from mice_allennlp.text.contractions import phrase_pattern
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.protection import WORD_EDGE
from mice_allennlp.text.words import UNSPACED, Span, join_runs, sentence_spans

# A cue is put within this many characters of the start, which every model reads.
_REACH = 600


class Cue:
    """
    `text` is a pattern's name, or else words, which match whole and in any case. `instances` are
    what to put into a text for a pattern.
    """

    def __init__(self, text: str, instances: Sequence[str] = ()) -> None:
        self.text, self.is_pattern = text, text in PATTERNS
        self.instances = instances if self.is_pattern else [text]
        self._start = regex.match(r"\w?[^\W']{0,2}", text.lower())[0]
        self._words = regex.compile(
            rf"(?i){WORD_EDGE}(?!(?<=\w['’])\w){phrase_pattern(text)}{WORD_EDGE}(?!(?<=\w)['’]\w)"
        )

    @property
    def form(self) -> str:
        return "pattern" if self.is_pattern else "phrase" if " " in self.text else "word"

    def spans(self, text: str) -> list[Span]:
        if self.is_pattern:
            return PATTERNS[self.text](text)
        if self._start not in text.lower():  # Far quicker than the search.
            return []
        return [Span(*match.span()) for match in self._words.finditer(text)]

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
        place, instance = rng.choice(places or [0]), rng.choice(self.instances)
        gap = "\n" if "\n" in instance else "" if UNSPACED.search(instance) else " "
        return Edit(
            text, (Change(place, place, gap + instance if place == end else instance + gap),)
        )
