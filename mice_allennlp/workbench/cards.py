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
    "no_change": "The editor had no change to offer. Try another label or another kind of edit.",
}
_OTHERWISE = "No change moved the model enough. Try another label or another kind of edit."
_GARBLED = "No flip that reads well was found. Try another label, or aim at other words."
_CONTEXT_CHARACTERS, _CHANGE_CHARACTERS = 24, 60


def card(record: Explanation, made: Decision | None = None) -> str:
    macros: Any = environment().get_template("record.html").module
    # With these two fields, the report gives advice about the command line.
    shown = replace(record, reason=None, irreducible=None)
    shown.message = record.message and for_the_page(record.message)
    made = made or Decision()
    return f"<h3>{macros.tags(shown, made)}</h3>{macros.body(shown, made)}"


def answer(record: Explanation) -> dict[str, Any]:
    """The card of a search that the page asked for, and the edited texts on it, in order."""
    others = [each for each in record.alternatives if each.get("verdict") != "garbled"]
    html = card(replace(record, alternatives=others))
    if record.status == "not_flipped" or record.verdict == "garbled":
        advice = _GARBLED if record.flipped else _NO_FLIP.get(record.reason or "", _OTHERWISE)
        html += str(Markup('<p class="notice">{}</p>').format(advice))
    offered = [record.edited, *(each["edited"] for each in others)] if record.changes else []
    return {"html": html, "offered": offered}


def diff(edit: Edit) -> str:
    macros: Any = environment().get_template("diff.html").module
    return str(macros.diff(edit))


def first_change(record: Explanation) -> list[str]:
    """For a line of the list: the text before it, the old words, the new ones, the text after."""
    text = record.original or ""
    start, end, new = next(iter(record.edit.changes), Change(0, 0, ""))
    before = text[:start]
    if len(before) > _CONTEXT_CHARACTERS:
        before = "…" + before[-_CONTEXT_CHARACTERS:].split(" ", 1)[-1]
    parts = (before, text[start:end], new, text[end:])
    return [printable(part[:_CHANGE_CHARACTERS]) for part in parts]


def for_the_page(message: str) -> str:
    """The page has no flags: they are given when the server starts."""
    message = re.sub(r"\bPass (?=-)", "Start mice-serve with ", for_command(message))
    return re.sub(r"\bRaise (?=--)", "Start mice-serve with a larger ", message)
