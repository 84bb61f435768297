"""Which files a table or an export may take the place of."""

import filecmp
import os
from collections.abc import Sequence
from pathlib import Path

from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.store.stored_run import OWN_FILES, StoredRun


def checked_target(
    file: str | os.PathLike, run: StoredRun | None, inputs: Sequence[str] | None, force: bool
) -> Path:
    """The path to write. `inputs` are as `StoredRun.inputs` gives them."""
    path = Path(file).expanduser()
    if (path.exists() and not path.is_file()) or not path.parent.is_dir():
        raise MiceError(f"{file}: cannot write a file there. Name a file in a folder that exists.")
    # The file may be a link, and either of its ends may be what is to be kept.
    ends = (path.parent.resolve() / path.name, Path(os.path.realpath(path)))
    if (run and run.owns(path)) or any(map(_is_of_a_run, ends)):
        raise MiceError(f"{file}: that is one of a run's own files. Name another file.")
    if not os.path.lexists(path):
        return path
    if inputs is None:
        raise MiceError(
            f"{file}: it exists, and this run's folder does not say whether it is an input. "
            "Name another file, or delete this one first."
        )
    for source in map(Path, inputs):
        if source.is_absolute() and any(_is_in(end, source) for end in ends):
            raise MiceError(f"{file}: that is an input of the run. Name another file.")
    for source in map(Path, inputs):
        if any(_may_be(end, source) for end in ends):
            raise MiceError(
                f"{file}: that may be an input of the run, which read {source}. "
                "Name another file, or delete this one first."
            )
    if not force:
        raise MiceError(
            f"{file}: it exists already. Name another file, or pass "
            f"{either('--force', 'force=True')} to replace it."
        )
    return path


def _is_of_a_run(file: Path) -> bool:
    return any(
        each.name.casefold() in (*OWN_FILES, "editor", ".lock") and StoredRun(each.parent).exists()
        for each in (file, *file.parents)
    )


def _is_in(file: Path, source: Path) -> bool:
    """A model or a data set may be a folder."""
    places = (file, *file.parents)
    return source.exists() and any(each.exists() and each.samefile(source) for each in places)


def _may_be(file: Path, source: Path) -> bool:
    """Where an input's place is unknown, or it has been moved or copied, its name must do."""
    if source.is_absolute() and source.exists():
        return file.name == source.name and file.is_file() and filecmp.cmp(file, source, False)
    return source.name.casefold() in (part.casefold() for part in file.parts)
