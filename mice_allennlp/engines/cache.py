"""What is made from a model once, and kept for every later run."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from mice_allennlp.compat.hugging_face import cache_folder
from mice_allennlp.files.digests import digest, model_digest
from mice_allennlp.messages.errors import reported_as


def place_of(name: str, recipe: str) -> Path:
    """Other weights of the model `name`, or another `recipe`, get another folder."""
    return cache_folder() / f"{Path(name).name}-{digest([model_digest(name), recipe])}"


def made_once(name: str, recipe: str, write: Callable[[Path], None]) -> Path:
    """The folder that `write` fills. After a kill, only a whole one is found."""
    if (folder := place_of(name, recipe)).exists():
        return folder
    partial = folder.with_name(f".{folder.name}.partial")
    fix = "Check that the disk has room, or name another folder in HF_ASSETS_CACHE."
    with reported_as(f"{name}: cannot convert it to {folder}", fix):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                write(partial)
                for path in partial.iterdir():
                    with path.open("rb+") as file:
                        os.fsync(file.fileno())
                partial.rename(folder)
    return folder
