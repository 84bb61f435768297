"""Answers that were slow to get, so that a job that is stopped need not ask for them again."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from mice_allennlp.messages.errors import MiceError


class Answers:
    """By a digest of each question. With no `file`, they are in a temporary one."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        with self._reported():
            self._database = sqlite3.connect(file or "")
            self._database.execute("CREATE TABLE IF NOT EXISTS kept (key BLOB PRIMARY KEY, value)")

    def get(self, question: Any) -> Any:
        with self._reported():
            rows = self._database.execute("SELECT value FROM kept WHERE key = ?", [_key(question)])
            found = rows.fetchone()
        return found and msgspec.msgpack.decode(found[0])

    def add(self, answers: Iterable[tuple[Any, Any]]) -> None:
        rows = [(_key(question), msgspec.msgpack.encode(value)) for question, value in answers]
        with self._reported(), self._database:
            self._database.executemany("REPLACE INTO kept VALUES (?, ?)", rows)

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _reported(self) -> Iterator[None]:
        place = self._file or "a temporary file"
        try:
            yield
        except sqlite3.OperationalError as error:
            raise MiceError(
                f"{place}: the model's answers cannot be stored ({error}). Make room on the disk, "
                "check the folder's permissions, and run the same command again."
            ) from error
        except sqlite3.DatabaseError as error:
            raise MiceError(
                f"{place}: it is damaged ({error}). Delete it, and run the same command again."
            ) from error


def _key(question: Any) -> bytes:
    return hashlib.blake2b(ascii(question).encode(), digest_size=16).digest()
