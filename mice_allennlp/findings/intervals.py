"""95% intervals. They have a width even if every row gives the same value."""

from math import sqrt

import numpy as np

_Z, _TAIL, _DRAWS = 1.96, 0.025, 10_000


def share_interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's. It holds for a mean of shares too, since those vary less than 0 and 1 do."""
    centre, scale = share + _Z**2 / (2 * count), 1 + _Z**2 / count
    reach = _Z * sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    low, high = (centre - reach) / scale, (centre + reach) / scale
    return low if share > 0 else 0.0, high if share < 1 else 1.0


def shift_interval(shifts: np.ndarray, most: float) -> tuple[float, float]:
    """
    For the mean of values from -`most` to `most`. Rows that were not seen could lie at either end,
    so about two are added at each, as Agresti and Coull do for a share.
    """
    count = len(shifts) + _Z**2
    centre = float(shifts.sum()) / count
    variance = (float(shifts @ shifts) + (_Z * most) ** 2) / count - centre**2
    reach = _Z * sqrt(variance / count)
    return max(-most, centre - reach), min(most, centre + reach)


def effect_interval(effects: np.ndarray) -> tuple[float, float]:
    """
    For the mean of changes in a probability, however they are spread. A sure model moves a long way
    on a few rows, which a sample may miss, and hardly on the rest. So this is Gaffke's bound: a
    Bayesian bootstrap with one more row, which moves as far as a probability can.
    """
    weights = np.random.default_rng(0).dirichlet(np.ones(len(effects) + 1), _DRAWS)
    seen, unseen = weights[:, 1:] @ effects, weights[:, 0]
    return float(np.quantile(seen - unseen, _TAIL)), float(np.quantile(seen + unseen, 1 - _TAIL))
