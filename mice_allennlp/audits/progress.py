"""What an audit shows while it works."""

import sys
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

from tqdm.auto import tqdm

Item = TypeVar("Item")

_SECONDS_BETWEEN_LINES = 30


def tracked(step: str, items: Collection[Item]) -> Iterator[Item]:
    """With a bar for the step. A log gets a plain line now and then."""
    logged = time.monotonic()
    with tqdm(items, step, leave=False, disable=None, unit="") as bar:
        for done, item in enumerate(bar):
            if bar.disable and time.monotonic() > logged + _SECONDS_BETWEEN_LINES:
                print(f"{step}: {done:,} of {len(items):,}.", file=sys.stderr)
                logged = time.monotonic()
            yield item
