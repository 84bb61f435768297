"""Adding and removing English negations, by rule."""

import re

from mice_allennlp.text.contractions import joined
from mice_allennlp.text.words import Span

_AUXILIARY = r"(?:am|is|are|was|were|do|does|did|has|have|had|will|would|should|could|must)"
_IRREGULAR = {"won": "will", "can": "can", "shan": "shall", "ain": "is"}
_NEGATED = re.compile(r"(?i)\s+(?:not|never|no|n['’]?t)\b")
_OPPOSITES = {
    "not": [""],
    "n't": [""],  # A phrase of SST-2 may start with it.
    "never": ["", "always", "often"],
    "no": ["", "some", "a", "real"],
    "nothing": ["something", "plenty"],
    "none": ["all"],
    "nobody": ["everybody"],
    "cannot": ["can"],
    "can": ["can't"],
    "always": ["never"],
    "without": ["with"],
    "hardly": [""],
    "barely": [""],
}


def negated(text: str, span: Span) -> list[str]:
    old = span.of(text)
    if (is_auxiliary(old) or old.lower() == "can") and _NEGATED.match(text, span.end):
        return []
    if opposites := opposites_of(old):
        return [new.capitalize() if old[0].isupper() else new for new in opposites]
    return [f"{old} not", f"{old} never"] if is_auxiliary(old) else []


def opposites_of(word: str) -> list[str]:
    word = _plain(word)
    if contracted := re.fullmatch(r"(\w+n)'t", word):
        return [_IRREGULAR.get(contracted[1], contracted[1][:-1])]
    return _OPPOSITES.get(word, [])


def is_auxiliary(word: str) -> bool:
    pattern = rf"{_AUXILIARY}|(?:it|that|he|she|there)'s|\w+'(?:m|re|d|ll)"
    return bool(re.fullmatch(pattern, _plain(word)))


def _plain(word: str) -> str:
    return joined(word).lower().replace("’", "'")
