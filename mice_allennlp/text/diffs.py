"""Drawing an edit. Users' text stays text: no markup or control code in it takes effect."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import jinja2
import regex
from rich.console import Console
from rich.text import Text

from mice_allennlp.text.edits import Edit

# Control codes, lone surrogates, and the marks that reverse the direction of what follows.
_UNPRINTABLE = regex.compile(r"[^\P{Cc}\n\t]|[\p{Cs}\u202a-\u202e\u2066-\u2069]")
_KEPT_CHARACTERS = 70

# An edit and its alternatives, each with its verdict.
Judged = list[tuple[Edit, str | None]]


class Segment(NamedTuple):
    kind: str  # "same", "folded" (the same, and far from any change), "removed" or "added"
    text: str


def segments(edit: Edit) -> Iterator[Segment]:
    position = 0
    for number, change in enumerate(edit.changes):
        yield from _unchanged(edit.original[position : change.start], number > 0, True)
        if change.end > change.start:
            yield Segment("removed", change.span.of(edit.original))
        if change.new:
            yield Segment("added", change.new)
        position = change.end
    yield from _unchanged(edit.original[position:], True, False)


def _unchanged(text: str, keep_start: bool, keep_end: bool) -> Iterator[Segment]:
    head, tail = _KEPT_CHARACTERS * keep_start, len(text) - _KEPT_CHARACTERS * keep_end
    # Fold at spaces, where the text has some near by.
    head += max(0, text[head : head + 20].find(" ")) * keep_start
    tail += (text[tail : tail + 20].find(" ") + 1) * keep_end
    if tail - head < _KEPT_CHARACTERS:
        head = tail = len(text)
    parts = [("same", text[:head]), ("folded", text[head:tail]), ("same", text[tail:])]
    return (Segment(*part) for part in parts if part[1])


def printable(text: object) -> str:
    """With what would command a terminal spelled out, as in `\\x1b`."""
    lines = str(text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], lines)


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def for_terminal(
    headline: str, context: Mapping[str, Any], edits: Judged, note: str | None = None
) -> Text:
    """The brackets mark the changes where there is no colour."""
    shown = Text()
    shown.append(printable(headline), "bold")
    for key, value in context.items():
        if isinstance(value, list):
            value = "  ".join(f"({index}) {option}" for index, option in enumerate(value))
        shown.append(printable(f"\n{key}: {value}"), "dim")
    for number, (edit, verdict) in enumerate(edits if edits[0][0].original.strip() else ()):
        shown.append(f"\nor{f' ({verdict})' if verdict else ''}: " if number else "\n", "dim")
        for kind, text in segments(edit):
            if kind == "removed":
                shown.append(f"[-{printable(text)}-]", "red")
            elif kind == "added":
                shown.append(f"{{+{printable(text)}+}}", "bold green")
            else:
                shown.append(*((printable(text), "") if kind == "same" else (" … ", "dim")))
        shown.append(printable(f"\n{note}") if note and not number else "", "dim")
    return shown


@cache
def templates(*packages: str) -> jinja2.Environment:
    """The diff's templates, with those of `packages`."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(p) for p in (__package__, *packages)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["segments"] = segments
    environment.filters["printable"] = printable
    return environment


def for_notebook(headline: str, context: Mapping[str, Any], edits: Judged, note: str | None) -> str:
    template = templates().get_template("notebook.html")
    return template.render(headline=headline, context=context, edits=edits, note=note)
