"""Saying what takes time. A command shows it to someone who waits at a terminal."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)
# For a line that is redrawn, and never for a log. An empty message ends its thread's wait.
waits = logging.getLogger(f"{__name__}.waits")
waits.propagate = False
waits.setLevel(logging.INFO)


def announce(step: str) -> None:
    logger.info("%s", step)


@contextmanager
def waiting_for(what: str) -> Iterator[None]:
    waits.info("%s", what)
    try:
        yield
    finally:
        waits.info("")
