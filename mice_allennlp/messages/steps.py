"""Saying what takes time. A command shows it to someone who waits at a terminal."""

import logging

logger = logging.getLogger(__name__)


def announce(step: str) -> None:
    logger.info("%s", step)
