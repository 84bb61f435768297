"""The fingerprints that earlier releases took otherwise."""

from pathlib import Path

from mice_allennlp.files.digests import bytes_digest, folder_files


def digest_of_release_1(location: str) -> str | None:
    """It counted every file of a model's folder, with the notes and the checkpoints."""
    path = Path(location).expanduser()
    return bytes_digest(folder_files(path)) if path.is_dir() else None
