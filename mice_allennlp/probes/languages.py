"""Keeping a probe's English words out of rows in another language."""

from collections.abc import Iterable, Mapping

from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.probes.probe import Probe, Variant
from mice_allennlp.text.languages import prevailing_language
from mice_allennlp.text.substitution import without_articles


def rows_language(probes: Mapping[str, Probe], texts: Iterable[str], named: str) -> str | None:
    """Their language if it is not English, and then all the probes must suit it."""
    found = prevailing_language(texts) if named == "en" else named
    if found and (english := [name for name, each in probes.items() if each.english_only]):
        raise MiceError(
            f'the rows are in another language ("{found}"), and {quoted(english)} would write '
            "English. Use another probe, such as typos, or a swap with words of your own."
        )
    return found


def probe_refusal(probe: Probe, language: str | None) -> str | None:
    """Why the probe passes over a row in this language, if it does."""
    if language and probe.english_only:
        return f'the text is in another language ("{language}"), and the probe writes English.'
    return None


def in_language(variant: Variant, language: str | None) -> Variant:
    return variant._replace(edit=without_articles(variant.edit)) if language else variant
