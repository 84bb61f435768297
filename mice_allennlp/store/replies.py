"""An endpoint's replies, kept so that one command pays for no request twice."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from mice_allennlp.messages.errors import reported_as

# A row with no request and no reply is there only to be counted.
_TABLE = """CREATE TABLE IF NOT EXISTS replies
    (request TEXT PRIMARY KEY, reply TEXT, prompt_tokens INTEGER, completion_tokens INTEGER)"""
_FORGET = "UPDATE replies SET request = NULL, reply = NULL"
_TOTALS = "SELECT count(*), total(prompt_tokens), total(completion_tokens) FROM replies"


class Cost(NamedTuple):
    prompt_tokens: int
    completion_tokens: int


class Replies:
    """By a digest of the request. In a run's `file`, or else in memory. Threads may share it."""

    def __init__(self, file: str | Path | None = None) -> None:
        self._lock = Lock()
        self._database = sqlite3.connect(
            file or ":memory:", isolation_level=None, check_same_thread=False
        )
        self._database.execute(_TABLE)

    def get(self, request: str) -> str | None:
        found = self._execute("SELECT reply FROM replies WHERE request = ?", request)
        return found[0][0] if found else None

    def add(self, request: str, reply: str | None, costs: Sequence[Cost]) -> None:
        """`costs` has one for each request that it took. With no `reply`, they are only counted."""
        for number, cost in enumerate(costs, 1):
            kept = (request, reply) if reply and number == len(costs) else (None, None)
            self._execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", *kept, *cost)

    def forget(self, request: str) -> None:
        self._execute(f"{_FORGET} WHERE request = ?", request)

    def _execute(self, query: str, *values: Any) -> list[Any]:
        with self._lock:
            return self._database.execute(query, values).fetchall()


def clear(file: Path, with_counts: bool) -> None:
    """The model behind an endpoint's name may have changed."""
    _query(file, "DELETE FROM replies" if with_counts else _FORGET)


def usage(file: Path) -> dict[str, int]:
    """The requests that were answered, and their tokens. Empty if no endpoint was asked."""
    totals = _query(file, _TOTALS)
    names = ("requests", "prompt_tokens", "completion_tokens")
    return dict(zip(names, map(int, totals), strict=True)) if totals and totals[0] else {}


def _query(file: Path, query: str) -> tuple[Any, ...] | None:
    if not file.exists():
        return None
    damage = reported_as(f"{file}: it is damaged", "Delete it, and they are asked again.")
    with damage, closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(_TABLE)
        return database.execute(query).fetchone()
