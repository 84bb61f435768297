"""Uploading the models that settings name to machines that do not share this one's disk."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mice_allennlp.config.resuming.fingerprints import MODEL_KEYS
from mice_allennlp.files.archives import is_url

_BLOCK_BYTES = 64 * 2**20


def with_models_at(settings: Any, place: Callable[[str], str], key: str = "") -> Any:
    """A copy of `settings` in which `place` has said where each model lies."""
    if isinstance(settings, dict):
        if settings.get("endpoint"):  # Its path is a name at the server.
            settings = dict(settings)
            name = {"path": settings.pop("path", None), "endpoint": settings.pop("endpoint")}
            return with_models_at(settings, place, key) | name
        # An override for an archive has a key of the archive's own.
        return {
            name: with_models_at(item, place, key if key == "overrides" else name)
            for name, item in settings.items()
        }
    if isinstance(settings, list):
        return [with_models_at(item, place, key) for item in settings]
    names_model = isinstance(settings, str) and key in (*MODEL_KEYS, "overrides")
    return place(settings) if names_model else settings


def local_models(settings: Any) -> list[str]:
    """The files and folders among them. Each machine fetches a URL or a hub's model itself."""
    found: list[str] = []

    def note(location: str) -> str:
        if location and not is_url(location) and Path(location).expanduser().exists():
            found.append(location)
        return location

    with_models_at(settings, note)
    return list(dict.fromkeys(found))


def blocks(location: str) -> Iterator[tuple[str, bytes]]:
    """A file or folder in pieces, each with its file's name as from the folder above."""
    path = Path(location).expanduser().resolve()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file():
            name = file.relative_to(path.parent).as_posix()
            with file.open("rb") as opened:
                yield name, opened.read(_BLOCK_BYTES)
                while block := opened.read(_BLOCK_BYTES):
                    yield name, block
