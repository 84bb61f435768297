"""An endpoint's replies, kept so that no request is paid for twice."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

# A row with no request and no reply is there only to be counted.
_TABLE = """CREATE TABLE IF NOT EXISTS replies
    (request TEXT PRIMARY KEY, reply TEXT, prompt_tokens INTEGER, completion_tokens INTEGER)"""
_TOTALS = "SELECT count(*), total(prompt_tokens), total(completion_tokens) FROM replies"
_file: ContextVar[Path | None] = ContextVar("replies", default=None)
_is_bypassed = ContextVar("is_bypassed", default=False)


class Cost(NamedTuple):
    prompt_tokens: int
    completion_tokens: int


def kept_in(file: Path) -> AbstractContextManager[None]:
    return _setting(_file, file)


def bypassed() -> AbstractContextManager[None]:
    """Within it every question goes to the server, and its reply is counted but not kept."""
    return _setting(_is_bypassed, True)


@contextmanager
def _setting(variable: ContextVar, value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


class Replies:
    """By a digest of the request. In the run's file if there is a run, and else in memory."""

    def __init__(self) -> None:
        self._database = sqlite3.connect(
            _file.get() or ":memory:", isolation_level=None, check_same_thread=False
        )
        self._database.execute(_TABLE)

    def get(self, request: str) -> str | None:
        if _is_bypassed.get():
            return None
        query = "SELECT reply FROM replies WHERE request = ?"
        return next((reply for (reply,) in self._database.execute(query, [request])), None)

    def add(self, request: str, reply: str | None, costs: Sequence[Cost]) -> None:
        """`costs` has one for each request that it took. With no `reply`, they are only counted."""
        rows: list[list[Any]] = [[None, None, *cost] for cost in costs]
        if reply and not _is_bypassed.get():
            rows[-1][:2] = request, reply
        self._database.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", rows)

    def forget(self, request: str) -> None:
        query = "UPDATE replies SET request = NULL, reply = NULL WHERE request = ?"
        self._database.execute(query, [request])


def clear(file: Path) -> None:
    if file.exists():
        with closing(sqlite3.connect(file, isolation_level=None)) as database:
            database.execute(_TABLE)
            database.execute("DELETE FROM replies")


def usage(file: Path) -> dict[str, int]:
    """The requests that were answered, and their tokens. Empty if no endpoint was asked."""
    if not file.exists():
        return {}
    with closing(sqlite3.connect(file)) as database:
        totals = database.execute(_TOTALS).fetchone()
    names = ("requests", "prompt_tokens", "completion_tokens")
    return dict(zip(names, map(int, totals), strict=True)) if totals[0] else {}
