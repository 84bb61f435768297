from mice_allennlp.explanation.record import (
    CONTRASTS,
    FINDS,
    FORMAT_VERSION,
    METHODS,
    STATUSES,
    VERDICTS,
    check_version,
)
from mice_allennlp.explanation.scores import by_probability, probability
from mice_allennlp.explanation.words import REASONS, Explanation, rounded

__all__ = [
    "CONTRASTS",
    "FINDS",
    "FORMAT_VERSION",
    "METHODS",
    "REASONS",
    "STATUSES",
    "VERDICTS",
    "Explanation",
    "by_probability",
    "check_version",
    "probability",
    "rounded",
]
