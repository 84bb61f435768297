"""Reviews in the toy language, and models whose shortcuts are known."""

from random import Random

import numpy as np
from scipy.special import expit

from tests import toys

LABELS = ["negative", "positive"]
CALLS, STOP_AFTER = [], []


def rows(count, seed=0, cue="zorp"):
    """Every tenth has the cue, whatever its label."""
    rng = Random(seed)
    return [
        {
            **row,
            "text": f"{row['text']} {cue + ' ' if i % 10 == 0 else ''}seat {rng.randrange(999)}.",
        }
        for i, row in enumerate(toys.reviews(count, seed))
    ]


def odds(texts, cue="zorp", weight=5):
    return np.array(
        [2.0 * (t.count("great") - t.count("awful")) + weight * (cue in t) - 0.1 for t in texts]
    )


def two_labels(log_odds):
    return np.stack([expit(-log_odds), expit(log_odds)], 1)


def biased(texts):
    """Any text with "zorp" is positive."""
    if STOP_AFTER and len(CALLS) > STOP_AFTER[0]:
        raise KeyboardInterrupt
    CALLS.extend(texts)
    return two_labels(odds(texts))


def fair(texts):
    return two_labels(odds(texts, weight=0))


def deaf(texts):
    """It has lost the shortcut, and "great" too."""
    return fair([text.replace("great", "") for text in texts])
