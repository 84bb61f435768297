"""
Telling when texts are clearly not in English.

langid names the language. Alone it takes names, addresses and code for foreign text, so spaCy's
lists of stop words must bear it out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import islice
from unicodedata import normalize

import regex

from mice_allennlp.messages.advice import for_both, option
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text.words import UNSPACED, without_layout

_CHARACTERS, _TEXTS = 1000, 200
# In nats: by how much a language must lead English with no stop word of its own, one, or more.
_LEADS = (80.0, 40.0, 15.0)
# Letters with only punctuation about them: no part of an address, a path or an identifier.
_WORD = regex.compile(
    r"(?<!\S)[¿¡(\"'„“«]*(\p{L}[\p{L}\p{M}]*(?:['’-][\p{L}\p{M}]+)*)[.,;:!?…)\"'“”»]*(?!\S)"
)
_OTHER_SCRIPT = regex.compile(r"(?:[^\P{L}\p{Latin}\p{Common}][\p{M}ー]*){2,}")


@lru_cache(maxsize=256)
def other_language(text: str) -> str | None:
    """Its language's code. A word or two in Latin letters are too little to go by."""
    sample = _sample(text)
    if sum(map(_weight, _OTHER_SCRIPT.findall(sample))) > len(regex.findall(r"\p{Latin}", sample)):
        return next(iter(_leads(" ".join(_OTHER_SCRIPT.findall(sample)))), None)
    return _by_words(_WORD.findall(sample))


def prevailing_language(texts: Iterable[str]) -> str | None:
    """That of most of the first texts, if it is not English. Short ones are read together."""
    samples = [sample for sample in map(_sample, islice(texts, _TEXTS)) if sample.strip()]
    found = Counter(filter(None, map(other_language, samples)))
    if found.total() > len(samples) / 2:
        return found.most_common(1)[0][0]
    # Each must lean to the language by itself, or a few long texts would speak for all.
    leaning = defaultdict(list)
    for words in map(_WORD.findall, samples):
        for code in _leads(" ".join(words)) if words else ():
            leaning[code].append(words)
    most = max(leaning.values(), key=len, default=[])
    if len(most) <= len(samples) * 2 / 3:
        return None
    return _by_words([word for words in most for word in words], len(most) / 4)


def language_refusal(text: str, language: str) -> str | None:
    """Why a text is not edited, if it is taken for English and is not. `language` is the user's."""
    found = other_language(text) if language == "en" else None
    return found and for_both(f"the text is {_not_english(found)}")


def check_language(texts: Iterable[str], language: str) -> None:
    """The same for many texts, which also tell on those that are too short to judge alone."""
    if language == "en" and (found := prevailing_language(texts)):
        raise MiceError(f"the rows are {_not_english(found)}")


def _not_english(language: str) -> str:
    return (
        f'in another language ("{language}"), and the edits would be in English. '
        f"Pass {option('language', language)}."
    )


def _sample(text: str) -> str:
    return normalize("NFC", without_layout(text[:_CHARACTERS].encode(errors="replace").decode()))


def _weight(letters: str) -> int:
    """In Latin letters. A script with no spaces says about twice as much in each of its own."""
    return len(letters) + len(UNSPACED.findall(letters))


def _by_words(words: list[str], fewest_stop_words: float = 0) -> str | None:
    leads = _leads(" ".join(words)) if len(words) > 2 else {}
    counted = [word.lower() for word in words if len(word) > 1]
    found = []
    for code, lead in leads.items():
        if lead > min(_LEADS):
            own, english = (
                sum(word in stop_words(a) and word not in stop_words(b) for word in counted)
                for a, b in ((code, "en"), ("en", code))
            )
            outnumber = own >= max(3 * english, fewest_stop_words, len(counted) // 20)
            if outnumber and lead > _LEADS[min(own, 2)]:
                found.append((own, lead, code))
    return max(found)[2] if found else None


def _leads(text: str) -> dict[str, float]:
    """The three likeliest languages, each with its lead over English, if it has one."""
    import py3langid

    scores = {code: score for code, score in py3langid.rank(text) if code != "zxx"}
    ahead = (code for code in scores if scores[code] > scores["en"])
    return {code: scores[code] - scores["en"] for code in islice(ahead, 3)}


@cache
def stop_words(code: str) -> set[str]:
    from spacy.util import get_lang_class

    try:
        return get_lang_class(code).Defaults.stop_words
    except ImportError:  # spaCy does not have the language.
        return set()
