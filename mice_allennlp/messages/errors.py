"""Errors that are the user's to fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mice_allennlp.messages.advice import for_both, for_python


class MiceError(Exception):
    """
    Bad input or a bad setting. The message gives the place, the cause and the fix.

        try:
            explainer.explain(row, contrast_label="neutral")
        except MiceError as error:
            print(error)
    """

    def __init__(self, message: str) -> None:
        super().__init__(for_python(message))
        self.wordings = message  # with the fix for a command too: see advice.py


def quoted(names: Iterable[object]) -> str:
    """`"a", "b" and "c"`, for messages."""
    *most, last = [f'"{name}"' for name in names] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last


def describe(error: BaseException) -> str:
    """An error's cause on one line."""
    if isinstance(error, MiceError):
        return " ".join(for_both(error.wordings).split())
    return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"


@contextmanager
def reported_as(problem: str, fix: str) -> Iterator[None]:
    """Turns whatever a library raises over the user's files into one `MiceError`."""
    try:
        yield
    except MiceError:
        raise
    except Exception as error:
        raise MiceError(f"{problem} ({describe(error)}). {fix}") from error


@contextmanager
def at(place: object) -> Iterator[None]:
    """Adds the place to a `MiceError` raised by code that does not know it."""
    try:
        yield
    except MiceError as error:
        raise type(error)(f"{place}: {error.wordings}") from error
