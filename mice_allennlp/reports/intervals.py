"""95% intervals. They have a width even if every row gives the same value."""

from math import sqrt

import numpy as np

_Z = 1.96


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
