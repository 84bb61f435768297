"""Writing a file so that a reader, or a crash, finds the old one or the new one, never a part."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

PARTIAL = ".partial"
# Its writer holds this file's lock. A process id would not tell on a disk that machines share.
_LOCK = f".lock{PARTIAL}"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """
    Yields a path to write, which takes the place of `path` if the block succeeds. It first deletes
    what killed writers have left in that folder.
    """
    for lock in path.parent.glob(f".*{_LOCK}"):
        with suppress(OSError), _claimed(path.parent, lock.name.removesuffix(_LOCK), timeout=0):
            pass
    with _claimed(path.parent, f".{path.name}.{os.getpid()}") as partial:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)


@contextmanager
def _claimed(folder: Path, stem: str, timeout: float = -1) -> Iterator[Path]:
    """A path that no one else is writing, and at which nothing stays."""
    partial, lock = folder / (stem + PARTIAL), FileLock(folder / (stem + _LOCK), timeout)
    lock.acquire()
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)
        lock.release()
        with suppress(OSError):
            os.unlink(lock.lock_file)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(value, indent=2) + "\n", encoding="ascii")
