"""A judge that knows only English passes no verdict on another language."""

import logging
from collections.abc import Mapping
from functools import cache

from mice_allennlp.judges.judge import Judge
from mice_allennlp.messages.advice import option, warn
from mice_allennlp.text.languages import other_language

logger = logging.getLogger(__name__)


def judges_for(judges: Mapping[str, Judge], text: str, language: str) -> Mapping[str, Judge]:
    """Those that can read the text. `language` is the one that the user named."""
    able = {
        name: judge
        for name, judge in judges.items()
        if not judge.english_only or language in judge.also_knows
    }
    if len(able) == len(judges):
        return judges
    found = other_language(text) if language == "en" else language
    if found is None:
        return judges
    _warn(found, language != "en")
    # Without a judge of reading, a verdict would claim that an edit reads well.
    has_reading = any(judge.question == "reads" for judge in able.values())
    return {name: x for name, x in able.items() if has_reading or x.question != "meaning"}


@cache
def _warn(language: str, is_named: bool) -> None:
    if is_named:
        logger.warning(
            'Judges that know only English are not asked about "%s". Use a multilingual '
            "masked_lm, such as FacebookAI/xlm-roberta-base, or a chat judge.",
            language,
        )
    else:
        warn(
            logger,
            'A row seems to be in another language than English ("%s"), so the English judges give '
            "it no verdict. Pass %s.",
            language,
            option("language", language),
        )
