"""Finding and safely unpacking `model.tar.gz` files."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlparse

from allennlp.common.file_utils import cached_path
from backports import tarfile  # Debian 12's Python has no extraction filters.

from mice_allennlp.messages.errors import MiceError, reported_as

MAX_UNPACKED_BYTES = 20 * 2**30
_SUFFIXES = (".tar.gz", ".tgz")


def is_url(location: str) -> bool:
    return urlparse(location).scheme in ("http", "https", "s3", "gs", "hf")


def is_archive(location: str) -> bool:
    """Whether `location` names an AllenNLP archive, packed or not, and no Hugging Face model."""
    path = Path(os.path.expanduser(location))
    if path.is_dir():
        return (path / "vocabulary").is_dir()
    return path.is_file() or is_url(location) or location.endswith(_SUFFIXES)


def local_path(location: str) -> Path:
    """The file or folder itself, or the cached download of a URL."""
    if is_url(location):
        with reported_as(f"{location}: the download failed", "Download it and give its path."):
            return Path(cached_path(location))
    path = Path(os.path.expanduser(location))
    if not path.exists():
        raise MiceError(f"{location}: no such file or folder. Check the path.")
    return path


@contextmanager
def unpacked(location: str) -> Iterator[Path]:
    """The archive as a folder, for as long as the block lasts."""
    path = local_path(location)
    if path.is_dir():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        unpack(location, path, Path(folder))
        yield Path(folder)


def unpack(location: str, file: Path, folder: Path) -> None:
    """`file` is the local copy of `location`."""
    total = 0

    def checked(member: tarfile.TarInfo, target: str) -> tarfile.TarInfo:
        nonlocal total
        total += member.size
        if total > MAX_UNPACKED_BYTES:
            raise MiceError(
                f"{location}: it unpacks to more than {MAX_UNPACKED_BYTES / 2**30:g} GiB. "
                "If you trust it, unpack it yourself and give the folder."
            )
        if member.isfile() or member.isdir():
            with suppress(tarfile.FilterError):
                return tarfile.data_filter(member, target)
        raise MiceError(
            f'{location}: the member "{member.name}" is a link or points outside the '
            "archive's folder, so the archive was not opened. Get it from a source you trust."
        )

    problem = f"{location}: the archive is damaged, or is not a model.tar.gz"
    with reported_as(problem, "Copy or download it again."), tarfile.open(file, "r:gz") as tar:
        tar.extractall(folder, filter=checked)
    if not (folder / "config.json").is_file():
        raise MiceError(
            f"{location}: the archive has no config.json. "
            "Give the model.tar.gz that `allennlp train` wrote."
        )
