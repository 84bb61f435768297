"""Spans of a string, and the two ways that we cut text into words."""

import re
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from mice_allennlp.text.contractions import SPLIT_ENDING

# Line breaks in markup and control codes are layout: never masked, and not shown to the editor.
LAYOUT = regex.compile(r"<br\s*/?>|\x1b\[[0-9;]*[A-Za-z]|[\s\p{Cc}]")

# \X is a whole grapheme, so a letter keeps its accent and a joined emoji stays in one piece.
_LETTERS = r"(?:(?=\w)\X)+"
_UNIT = regex.compile(
    rf"(?:{LAYOUT.pattern})[\p{{M}}\u200c\u200d]*"
    rf"|(?P<unit>{_LETTERS}(?:['’]{_LETTERS})*{SPLIT_ENDING}*|\X)"
)
_METRIC_WORD = re.compile(r"\w+(?:'\w+)?|[^\w\s]")
_ABBREVIATION = r"(?<!\S)(?:(?!I)\p{Lu}|Mrs?|Ms|Dr|St|vs|e\.g|i\.e)\."
# In mail, a long line that is no header runs on into the next, if that is quoted as deeply.
_WRAP = regex.compile(
    r"(?m)^(?![\w-]+: )(?P<quote>[>|: ]*+).{50,80}(?<=[\w,] ?)\K\r?\n(?=(?P=quote)[\w(\"])"
)
_SENTENCE_END = regex.compile(
    rf"""(?<=[.!?]["')]?)(?<!{_ABBREVIATION})\s+(?=\S)|\s*(?:\n|<br\s*/?>)\s*"""
    r"|(?=\p{Lu}[\p{Ll}']*[\s,])(?<=\s\p{L}*\p{Ll}{2}[.!?]+)"  # A space was left out.
    r"|(?<=[。！？।؟][”’」』）]?)\s*(?=[^\s。！？”’」』）])|(?<=\p{Han}[!?])(?=\p{Han})"
)
# The scripts that are written without spaces between words.
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


class Span(NamedTuple):
    """
    Code points `start` up to, not including, `end`.

        Span(2, 6).of("A dull film.")  # "dull"
    """

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Span") -> bool:
        """Whether they share a character, or one is an empty span strictly inside the other."""
        return self.start < other.end and other.start < self.end

    def within(self, other: "Span") -> bool:
        return other.start <= self.start and self.end <= other.end


def word_spans(text: str) -> list[Span]:
    """The units that can be masked: whole words, punctuation marks and emoji."""
    spans = [Span(*match.span()) for match in _UNIT.finditer(text) if match["unit"]]
    if text.isascii() or not UNSPACED.search(text):
        return spans
    return [
        Span(span.start + start, span.start + end)
        for span in spans
        for start, end in pairwise(accumulate(map(len, _segmented(span.of(text))), initial=0))
    ]


@lru_cache(maxsize=4096)
def _segmented(letters: str) -> list[str]:
    """By ICU's dictionaries, where the script has no spaces."""
    if sys.version_info < (3, 11):  # ICU's package does not install beside AllenNLP's own pins.
        return regex.findall(rf"(?:(?!{UNSPACED.pattern})\X)+|\X", letters)
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(letters, "und")) if UNSPACED.search(letters) else [letters]


def sentence_spans(text: str) -> list[Span]:
    """Sentences, roughly: a rare abbreviation's full stop ends one too."""
    text = _WRAP.sub(lambda wrap: " " * len(wrap[0]), text)
    edges = [0, *(edge for gap in _SENTENCE_END.finditer(text) for edge in gap.span()), len(text)]
    return [Span(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


def touching(spans: Iterable[Span]) -> list[Span]:
    """Merges the spans that overlap or meet."""
    regions: list[Span] = []
    for span in sorted(spans):
        if regions and span.start <= regions[-1].end:
            regions[-1] = Span(regions[-1].start, max(span.end, regions[-1].end))
        else:
            regions.append(span)
    return regions


def join_runs(text: str, words: Iterable[Span]) -> list[Span]:
    """Merges words that only spaces separate, so that each run takes one sentinel."""
    runs: list[Span] = []
    for word in sorted(words):
        if runs and not text[runs[-1].end : word.start].strip(" "):
            runs[-1] = Span(runs[-1].start, word.end)
        else:
            runs.append(word)
    return runs


def top_share(text: str, ranked: Sequence[Span], share: float) -> list[Span]:
    """The runs that cover the first `share` of the ranked words: at least one word."""
    return join_runs(text, ranked[: max(1, round(share * len(ranked)))])


def without_layout(text: str) -> str:
    """A copy for a language model to read, with each stretch of layout as one space."""
    return re.sub(" +", " ", LAYOUT.sub(" ", text))


def metric_words(text: str) -> list[str]:
    """Words as minimality counts them: punctuation marks too."""
    if text.isascii() or not UNSPACED.search(text):
        return _METRIC_WORD.findall(text)
    units = [span.of(text) for span in word_spans(text)]
    return [w for u in units for w in ([u] if UNSPACED.search(u) else _METRIC_WORD.findall(u))]


def word_distance(original: str, edited: str) -> int:
    return Levenshtein.distance(metric_words(original), metric_words(edited))


def minimality(original: str, edited: str) -> float:
    """Word-level Levenshtein distance over the original's word count."""
    return word_distance(original, edited) / max(1, len(metric_words(original)))
