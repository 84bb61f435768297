"""Uploading the models that settings name to machines that do not share this one's disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from mice_allennlp.config.resuming.fingerprints import MODEL_KEYS
from mice_allennlp.files.archives import is_url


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


def files_of(location: str) -> dict[str, np.ndarray]:
    """
    The bytes of a file or a folder's files, by their names as from the folder above. Ray's object
    store takes arrays straight from the disk, and sends them in pieces. Its `runtime_env` would
    refuse more than 512 MB.
    """
    path = Path(location).expanduser().resolve()
    files = filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]
    return {file.relative_to(path.parent).as_posix(): _mapped(file) for file in files}


def _mapped(file: Path) -> np.ndarray:
    return np.asarray(np.memmap(file, mode="r") if file.stat().st_size else [], np.uint8)
