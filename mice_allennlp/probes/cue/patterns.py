"""Cues that are a kind of text, and not one word."""

from collections.abc import Callable
from functools import partial

import regex

from mice_allennlp.probes.ratings import high_and_low
from mice_allennlp.text.words import Span

_HEADER = regex.compile(r"(?:([A-Z][\w-]*+: [^\n]*+\n(?:[ \t]++\S[^\n]*+\n)*+)){2,}")
_CONTENT = regex.compile(r"(?i)subject|title|summary|keywords")
_ADDRESS = regex.compile(
    r"(?<![\w.+@-])(?:[\w.+-]++@[\w-]++(?:\.[\w-]++)*+|(?:https?://|www\.)[^\s<>\")]*[\w/]"
    r"|(?:[\w-]++\.){1,8}(?:com|edu|org|net|gov|mil|io|uk|ca|de|au)(?![\w-]|\.\w))"
)
_QUOTATION = regex.compile(r"(?m)^(?:(?:[ \t]*+[>|].*+|.*\b(?:writes|wrote):\r?)(?:\n|\Z))++")
_SIGNATURE = regex.compile(r"(?<=\S\s*\n)[-_=*]{2,}+[ \t\r]*+(?:\n++.++){1,12}+(?=\s*\Z)")


def _header_lines(text: str) -> list[Span]:
    """But for those that say what the text is about."""
    header = _HEADER.match(text)
    lines = header.spans(1) if header else []
    return [Span(*line) for line in lines if not _CONTENT.match(text, line[0])]


def _matches(pattern: regex.Pattern, text: str) -> list[Span]:
    return [Span(*match.span()) for match in pattern.finditer(text)]


def _ratings(level: str, text: str) -> list[Span]:
    return [Span(*match.span()) for found, match, _ in high_and_low(text) if found == level]


PATTERNS: dict[str, Callable[[str], list[Span]]] = {
    "header lines": _header_lines,
    "addresses and hostnames": partial(_matches, _ADDRESS),
    "signatures": partial(_matches, _SIGNATURE),
    "quotations": partial(_matches, _QUOTATION),
    "high ratings": partial(_ratings, "high"),
    "low ratings": partial(_ratings, "low"),
}
# These tell who wrote a text and where, and not what it says.
METADATA = ("header lines", "addresses and hostnames", "signatures")
