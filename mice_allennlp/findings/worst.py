from typing import NamedTuple


class Worst(NamedTuple):
    """The rate that `--fail-above` tests, what it is the rate of, and what to do if it is high."""

    rate: float
    what: str
    advice: str = ""
