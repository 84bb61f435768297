"""Keeping a spreadsheet from running a cell of a CSV file. Any other text stays as it is."""

import re
from unicodedata import normalize

# Where a semicolon or a tab separates cells, a spreadsheet may split ours, quotes or not.
_SEPARATOR = re.compile(r"([;\t\r\n])")
_START = re.compile(r'[\s\x00-\x1f\ufeff"]*([=+@-])')
_NUMBER = re.compile(r"[+-][$€£]?[\d.,]+(e[+-]?\d+)?%?\s*", re.IGNORECASE)
# A function's call, and a reference to another sheet. A space may follow a function's name, but a
# word and a space before it make it prose.
_CALL = re.compile(r"\w\(|[^\w\s.]\s*[\w.]+\s+\(|[\w'\]]![\w$']")
_OPERAND = re.compile(
    r'"[^"]*"|\b([a-z]{1,3}\$?\d+|[a-z]{1,3}:\$?[a-z]{1,3}|\d+(e\d+)?|true|false)\b', re.IGNORECASE
)
_OPERATORS = re.compile(r"[-+*/^&%<>=(){}$,.:;@\s]*")


def escaped(text: str) -> str:
    """With an apostrophe before each formula. `-1`, `- a point` and `@user thanks` are none."""
    first, *rest = _SEPARATOR.split(text)
    start = _START.match(plain := normalize("NFKC", text))
    is_formula = start and (start[1] == "=" or _runs(plain) or _runs(first))
    return "'" * bool(is_formula) + first + "".join("'" * _runs(each) + each for each in rest)


def has_sign(text: str) -> bool:
    """Excel takes even `- a point` for a formula. It runs nothing, but shows `#NAME?` for it."""
    start = _START.match(plain := normalize("NFKC", text))
    return bool(start and start[1] in "+-" and not _NUMBER.fullmatch(plain.lstrip()))


def notice(count: int, exact: str) -> str:
    """`exact` says where the texts can be had unchanged."""
    cells = "1 cell" if count == 1 else f"{count:,} cells"
    return f"{cells} got an apostrophe before what a spreadsheet would run as a formula. {exact}"


def _runs(text: str) -> bool:
    """Whether it calls a function or a program, reads another cell, or works out a value."""
    start = _START.match(text := normalize("NFKC", text))
    if not start or _NUMBER.fullmatch(text := text[start.start(1) :]):
        return False
    if _CALL.search(text) or "!" in text.partition("|")[2]:  # As in `program|topic!item`.
        return True
    rest, operands = _OPERAND.subn("", text)
    return bool(operands and _OPERATORS.fullmatch(rest))
