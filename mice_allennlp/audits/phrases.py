"""The words of some texts and the phrases that they repeat, each whole. No model has a say."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import regex
from more_itertools import strip, windowed

from mice_allennlp.probes.cue.cue import SIGN, folded
from mice_allennlp.text.languages import stop_words
from mice_allennlp.text.words import Span, sentence_spans, word_spans

Words = tuple[str, ...]

WORDS_OF_A_ROW = 2000
_LONGEST, _FEWEST_ROWS = 40, 3
# Two phrases that share so many words in a row are of one passage.
_OVERLAP = 5
# A phrase is a mere part of a longer one that stands in this share of its rows.
_PART = 0.8
# However a phrase is cut in two, the halves must meet this many times as often as by chance.
_LIFT = 15
_SIGN = regex.compile(rf"{SIGN}(?=\w)")
# A line drawn with marks, as above a signature.
_RULE = regex.compile(r"(?:[^\w\s]|_){8,}")
_STOPS, _OPENING, _CLOSING = frozenset(".,;:!?-|"), frozenset("([{<"), frozenset(")]}>")


class Phrases:
    """`holders` has the positions of the texts with each word and each phrase, in folded form."""

    def __init__(self, texts: Sequence[str], language: str) -> None:
        self._texts, self._spans = texts, [_units(text) for text in texts]
        self._words = [
            tuple(key_of(span.of(text)) for span in spans)
            for text, spans in zip(texts, self._spans, strict=True)
        ]
        self._counts: Counter[Words] = Counter()
        repeated = self._repeated()
        everywhere = {
            x[0] for x, held in repeated.items() if len(x) == 1 and 2 * len(held) > len(texts)
        }
        self._no_edges = {
            *_STOPS,
            *(x for x in everywhere - stop_words(language) if x.isalpha()),
            *(x[0] for x in repeated if len(x) == 1 and _RULE.fullmatch(x[0])),
        }
        parts = self._parts(repeated)
        total = sum(map(len, self._words))
        self.holders = {
            each: held
            for each, held in repeated.items()
            if len(each) == 1
            or not (each in parts or self._is_cut(each) or self._lift(each) * total < _LIFT)
        }

    def spelling(self, phrase: Words) -> str:
        """The commonest, which for a word may be as a hashtag."""
        seen = Counter(
            Span(self._spans[i][at].start, self._spans[i][at + len(phrase) - 1].end).of(text)
            for i, text in ((i, self._texts[i]) for i in self.holders[phrase][:30])
            for at, word in enumerate(self._words[i])
            if word == phrase[0] and self._words[i][at : at + len(phrase)] == phrase
        )
        return " ".join(seen.most_common(1)[0][0].split())

    def _repeated(self) -> dict[Words, list[int]]:
        """
        Only a phrase that is repeated grows, and not past the end of its sentence. In texts made
        from templates, a footer would otherwise be told once for each sentence before it.
        """
        ends = list(map(_sentence_ends, self._texts, self._spans))
        holders: dict[Words, list[int]] = {}
        starts: list[Sequence[int]] = [range(len(own)) for own in self._words]
        for length in range(1, _LONGEST + 1):
            found, counts = defaultdict(list), Counter[Words]()
            for i, own in enumerate(self._words):
                phrases = [own[at : at + length] for at in starts[i]]
                counts.update(phrases)
                for phrase in dict.fromkeys(phrases):
                    found[phrase].append(i)
            common = {each for each, held in found.items() if len(held) >= _FEWEST_ROWS}
            holders |= {x: held for x, held in found.items() if length == 1 or x in common}
            self._counts.update({each: counts[each] for each in common})
            for i, own in enumerate(self._words):
                kept = {at for at in starts[i] if own[at : at + length] in common}
                growing = (at for at in starts[i] if at + length - 1 not in ends[i])
                starts[i] = [at for at in growing if at in kept and at + 1 in kept]
        return holders

    def _parts(self, repeated: dict[Words, list[int]]) -> set[Words]:
        """
        The phrases that seldom stand but in a longer one. A passage that is longer than any phrase
        is told once, by its opening, and not by each of the overlapping pieces that slide along it.
        """
        pieces = [each for each in repeated if len(each) == _LONGEST]
        parts = set(pieces)
        for each in reversed(repeated):  # The longest first.
            if each in parts or not self._is_cut(each):
                own = (part for part in (each[1:], each[:-1]) if len(part) > 1)
                parts.update(x for x in own if len(repeated[each]) >= _PART * len(repeated[x]))
        seen: set[tuple] = set()
        ragged = self._no_edges | _OPENING | _CLOSING
        for each in sorted(pieces, key=lambda piece: -len(repeated[piece])):
            if seen.isdisjoint(windowed(each, _OVERLAP)):
                parts.discard(tuple(strip(each, lambda word: word in ragged)))
            seen.update(windowed(each, _OVERLAP))
        return parts

    def _is_cut(self, phrase: Words) -> bool:
        """Whether it has words, and at an edge a mark or a word that belongs to the text around."""
        first, last = phrase[0], phrase[-1]
        is_ragged = first in _CLOSING or last in _OPENING or {first, last} & self._no_edges
        return "|" in phrase or bool(is_ragged and any(word[0].isalnum() for word in phrase))

    def _lift(self, phrase: Words) -> float:
        """At its weakest joint, and for one word of text."""
        count = self._counts
        return min(
            count[phrase] / count[phrase[:cut]] / count[phrase[cut:]]
            for cut in range(1, len(phrase))
        )


def key_of(word: str) -> str:
    return folded(word[1:] if _SIGN.match(word) else word).replace("’", "'")


def _sentence_ends(text: str, units: Sequence[Span]) -> set[int]:
    """The positions of the marks that end one."""
    ends = {span.end for span in sentence_spans(text)}
    return {at for at, unit in enumerate(units) if unit.end in ends and unit.of(text) in ".?!"}


def _units(text: str) -> list[Span]:
    """Words and marks, where a hashtag, a handle or a rule is one word."""
    units: list[Span] = []
    in_rules = {at for rule in _RULE.finditer(text) for at in range(rule.start() + 1, rule.end())}
    for span in word_spans(text)[:WORDS_OF_A_ROW]:
        before = span.start - 1
        is_signed = units and units[-1].start == before and _SIGN.match(text, before)
        if is_signed or (units and span.start in in_rules):
            span = Span(units.pop().start, span.end)
        units.append(span)
    return units
