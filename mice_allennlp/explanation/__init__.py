from mice_allennlp.explanation.record import (
    CONTRASTS,
    FORMAT_VERSION,
    METHODS,
    STATUSES,
    VERDICTS,
    by_probability,
    check_version,
    probability,
)
from mice_allennlp.explanation.words import REASONS, Explanation, rounded

__all__ = [
    "CONTRASTS",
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
