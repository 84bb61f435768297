"""Parts of a text that the user names: to leave as they are, or to edit alone."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import regex

from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.text.contractions import SPLIT, phrase_pattern
from mice_allennlp.text.words import UNSPACED, Span, touching

PATTERN_SECONDS = 5
# A word may start or end anywhere but between two letters of a script that has spaces.
_SPACED = rf"(?!{UNSPACED.pattern})\w"
WORD_EDGE = rf"(?!(?<={_SPACED}){_SPACED})"
_KINDS = ("words", "patterns", "spans")
_FORM = '{"words": ["not"], "patterns": ["\\\\d+/10"], "spans": [[0, 12]]}'


class Protection:
    """
    `given` is a list of words or phrases, or a mapping with any of `words`, `patterns` (regular
    expressions) and `spans` (pairs of code points). Words match whole, in any letter case.
    `name` is the setting's, for messages.
    """

    def __init__(self, given: Any = None, name: str = "protect") -> None:
        self.name, kinds = name, by_kind(given, name)
        try:
            self.spans = [Span(int(start), int(end)) for start, end in kinds["spans"]]
            words = filter(None, (phrase_pattern(word.strip()) for word in kinds["words"]))
            self.words = [regex.compile(f"(?i){WORD_EDGE}{word}{WORD_EDGE}") for word in words]
            self.patterns = list(map(regex.compile, kinds["patterns"]))
        except regex.error as error:
            raise MiceError(
                f'{name}: "{error.pattern}" is not a regular expression ({error.msg}). '
                "Put a backslash before each bracket or sign that is meant literally."
            ) from None
        except (AttributeError, TypeError, ValueError):
            raise MiceError(f"{name}: cannot read {given}. Write it as {_FORM}.") from None
        for start, end in self.spans:
            if not 0 <= start < end:
                raise MiceError(f"{name}: [{start}, {end}] is no span. Use 0 <= start < end.")

    def __bool__(self) -> bool:
        return bool(self.spans or self.words or self.patterns)

    def spans_in(self, text: str) -> list[Span]:
        found = [match.span() for word in self.words for match in word.finditer(text)]
        for split in SPLIT.finditer(text) if found else ():  # A part of one names all of it.
            start, end = split.span()
            found = [
                (min(a, start), max(b, end)) if a < end and start < b else (a, b) for a, b in found
            ]
        for pattern in self.patterns:
            try:
                found += [match.span() for match in pattern.finditer(text, timeout=PATTERN_SECONDS)]
            except TimeoutError:
                raise MiceError(
                    f'{self.name}: "{pattern.pattern}" took more than {PATTERN_SECONDS} seconds on '
                    "this text. Write it with no repetition inside a repetition."
                ) from None
        return [*self.spans, *(Span(start, end) for start, end in found if start < end)]


def by_kind(given: Any, name: str = "protect") -> dict[str, Sequence[Any]]:
    if isinstance(given, str):  # A table's cell: JSON, or one word or phrase.
        try:
            given = json.loads(given) if given.lstrip()[:1] in ("[", "{") else [given]
        except ValueError:
            raise MiceError(f"{name}: {given} is not JSON. Write it as {_FORM}.") from None
    if not isinstance(given, Mapping):
        items = given if isinstance(given, (list, tuple)) else [] if given is None else [given]
        words = [item for item in items if isinstance(item, str)]
        given = {"words": words, "spans": [item for item in items if item not in words]}
    if unknown := [key for key in given if key not in _KINDS]:
        raise MiceError(f"{name}: unknown key {quoted(unknown)}. Write it as {_FORM}.")
    values = {kind: given.get(kind) or [] for kind in _KINDS}
    return {kind: [each] if isinstance(each, str) else each for kind, each in values.items()}


def all_but(text: str, kept: Sequence[Span]) -> list[Span]:
    """The stretches between `kept`, less the spaces at their ends, which a deletion may take."""
    edges = [0, *(edge for span in touching(kept) for edge in span), len(text)]
    gaps = (
        regex.search(r"(?s)\S(?:.*\S)?", text, pos=a, endpos=b)
        for a, b in zip(edges[::2], edges[1::2], strict=True)
    )
    return [Span(*gap.span()) for gap in gaps if gap]
