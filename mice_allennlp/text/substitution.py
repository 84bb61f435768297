"""Putting one word in the place of another as a writer would: in its case, with its article."""

from collections.abc import Iterable

import regex

from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.words import Span

_ARTICLE = regex.compile(r"(?ir)(?<![\w'’-])(an?)\s+[\"'“(]?")
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?\n])\s*[\"'“(]?")
_TAKES_AN = regex.compile(
    r"(?i:(?!eu|ewe|once?\b|one-|uk|ug|ur[aeiou]|u[st][aeiou]|uni(?![dmn]))[aeiouàáâäèéêëíîïóôöú]"
    r"|hour|honest|hono|heir)|[FHLMNRSX](?:[A-Z]{1,2}\b|-)|8|1[18]\b"
)


def substituted(text: str, replacements: Iterable[tuple[Span, str]]) -> Edit:
    """An "a" or "an" before a replaced word changes with it."""
    changes: list[Change] = []
    for span, new in sorted(replacements):
        article = _ARTICLE.match(text, endpos=span.start)
        if article and article.start() >= (changes[-1].end if changes else 0):
            old, is_initials = article[1], regex.match(r"U[A-Z]{1,2}\b", new)
            right = "an" if _TAKES_AN.match(new) and not is_initials else "a"
            shouts = old.isupper() and new.isupper()
            right = right.upper() if shouts else old[0] + right[1:]
            is_letter = old == "A" and not shouts and not starts_sentence(text, article.start())
            if right != old and not is_letter:
                changes.append(Change(article.start(1), article.end(1), right))
        changes.append(Change(*span, new))
    return Edit(text, tuple(changes))


def without_articles(edit: Edit) -> Edit:
    """For another language than English, where "a" and "an" are different words."""
    return edit.without(
        change
        for change in edit.changes
        if {change.span.of(edit.original).lower(), change.new.lower()} == {"a", "an"}
    )


def starts_sentence(text: str, position: int) -> bool:
    return bool(_SENTENCE_START.match(text, endpos=position))


def in_case(text: str, span: Span, listed: str, new: str) -> str:
    """`new`, written as the text writes the word at `span`, which a word list has as `listed`."""
    old = span.of(text)
    if old.isupper() and len(old) > 1 and not listed.isupper():
        return new.upper()
    if old.islower() and not listed.islower():
        return new.lower()
    is_raised = old[0].isupper() and (listed[0].islower() or starts_sentence(text, span.start))
    return new[0].upper() + new[1:] if is_raised else new
