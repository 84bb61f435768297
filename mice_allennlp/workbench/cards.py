"""Records as the page shows them: as the report does, with advice that the page can follow."""

import re
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from mice_allennlp.explanation import Explanation
from mice_allennlp.messages.advice import for_command
from mice_allennlp.reports.page import environment
from mice_allennlp.store.decisions import Decision
from mice_allennlp.text.diffs import printable
from mice_allennlp.text.edits import Change, Edit

_NO_FLIP = {
    "calls": "The search reached its limit. Aim at the words that matter, or shorten the text.",
    "protected": "Too little may change. Lock fewer words, or aim at more.",
    "no_change": "The editor had no change to offer. Try another kind of edit.",
    "offensive": "Only offensive words would flip the label, and none are written unless you "
    "start mice-serve with --allow-offensive.",
}
_OTHERWISE = "No change moved the model enough. Try another kind of edit."
_GARBLED = "The judge doubts that this reads well. Aim at other words, or try another kind of edit."
# What a line of the list has room for.
_LINE_CHARACTERS = 34


def card(record: Explanation, made: Decision | None = None, models: Any = None) -> Markup:
    """`models` are the names of a comparison's two."""
    # With these two fields, the report gives advice about the command line.
    shown = replace(record, reason=None, irreducible=None)
    shown.message = record.message and for_the_page(record.message)
    made, macros = (made or Decision())._replace(text=None), _macros()
    tags, body = macros.tags(shown, made), macros.body(shown, made, models)
    return Markup("<h3>{}</h3>{}").format(tags, body)


def unscored(edit: Edit) -> Markup:
    """A correction that the model has not read yet."""
    return Markup('<h3><span class="tag">not scored yet</span></h3>') + diff(edit)


def answer(record: Explanation) -> dict[str, Any]:
    """The card of a search that the page asked for, and the edited texts on it, in order."""
    others = [each for each in record.alternatives if each.get("verdict") != "garbled"]
    html = card(replace(record, alternatives=others))
    if record.status == "not_flipped" or record.verdict == "garbled":
        advice = _GARBLED if record.flipped else _NO_FLIP.get(record.reason or "", _OTHERWISE)
        html += Markup('<p class="notice">{}</p>').format(advice)
    offered = [record.edited, *(each["edited"] for each in others)] if record.changes else []
    return {"html": html, "offered": offered}


def diff(edit: Edit) -> Markup:
    return _macros().diff(edit)


def first_change(edit: Edit) -> list[str]:
    """For a line of the list: the text before it, the old words, the new ones, the text after."""
    (start, end, new), *others = edit.changes or [Change(0, 0, "")]
    if not new and (removed := edit.original[start:end].strip()):  # Its spaces are not struck out.
        start = edit.original.index(removed, start)
        end = start + len(removed)
    before, old = edit.original[:start], edit.original[start:end]
    # The context gives way first, so that the new words show.
    most = _LINE_CHARACTERS // 2 if old and new else _LINE_CHARACTERS
    old, new = (each if len(each) <= most else f"{each[: most - 1]}…" for each in (old, new))
    if (excess := len(before + old + new) - _LINE_CHARACTERS) > 0:
        before = before and "…" + before[excess:].split(" ", 1)[-1]
    after = f"{edit.original[end : others[0].start]}…" if others else edit.original[end:]
    return [printable(part) for part in (before, old, new, after[: 2 * _LINE_CHARACTERS])]


def for_the_page(message: str) -> str:
    """The page has no flags: they are given when the server starts."""
    message = re.sub(r"\bPass (?=-)", "Start mice-serve with ", for_command(message))
    return re.sub(r"\bRaise (?=--)", "Start mice-serve with a larger ", message)


def _macros() -> Any:
    return environment().get_template("record.html").module
