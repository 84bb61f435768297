"""A model's files, in a folder or at the hub. Each is fetched when it is first needed."""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.utils import EntryNotFoundError

from mice_allennlp.files.digests import downloaded
from mice_allennlp.messages.errors import reported_as

logger = logging.getLogger(__name__)

_INDEX = "model.safetensors.index.json"
_SMALL_FILES = ["*config.json", "tokenizer.json", "chat_template.jinja", _INDEX]


class ModelFiles:
    def __init__(self, name: str) -> None:
        self.name, self._local = name, Path(name).expanduser()

    @property
    def folder(self) -> Path:
        """With those files that are here already."""
        return self._file("config.json").parent

    def read(self, file: str, default: dict[str, Any] | None = None) -> dict[str, Any]:
        with reported_as(
            f"{self.name}: cannot read {file} from a folder or the Hugging Face hub",
            "Check the name or path, and the network for a first download.",
        ):
            try:
                return json.loads(self._file(file).read_bytes())
            except (FileNotFoundError, EntryNotFoundError):
                if default is None:
                    raise
                return default

    @property
    def has_weights(self) -> bool:
        return self._local.is_dir() or not self._missing(self._shards())

    def keep_weights(self, size: float) -> Path:
        """The folder, with all that transformers loads. `size` is theirs, in bytes."""
        self._fetch_weights(size)
        return self.folder

    @contextmanager
    def borrowed_weights(self, size: float, scratch: Path) -> Iterator[list[Path]]:
        """
        Those that are not here go to `scratch`, so the user's own cache never loses a file. They
        stay there only if the download or the block is interrupted, for the next try.
        """
        files = self._fetch_weights(size, scratch)
        try:
            yield files
        except Exception:
            shutil.rmtree(scratch, ignore_errors=True)
            raise
        shutil.rmtree(scratch, ignore_errors=True)

    def _fetch_weights(self, size: float, scratch: Path | None = None) -> list[Path]:
        if not self._local.is_dir():
            self._download(_SMALL_FILES)
        files = {shard: self.folder / shard for shard in self._shards()}
        if not self._local.is_dir() and (missing := self._missing(files)):
            place = scratch or self.folder.parents[2]
            fate = " That is deleted once it is converted." if scratch else ""
            said = "Downloading %s, once: about %.1f GB, into %s.%s"
            logger.warning(said, self.name, size / 1e9, place, fate)
            fetched = self._download(missing, scratch)
            files |= {shard: fetched / shard for shard in missing}
        return list(files.values())

    def _shards(self) -> list[str]:
        """As transformers picks them."""
        if (self.folder / "model.safetensors").exists() or not (self.folder / _INDEX).exists():
            return ["model.safetensors"]
        return sorted(set(self.read(_INDEX)["weight_map"].values()))

    def _missing(self, files: Iterable[str]) -> list[str]:
        return [file for file in files if not (self.folder / file).exists()]

    def _download(self, patterns: list[str], cache: Path | None = None) -> Path:
        fix = "Check the network and the disk's room."
        with reported_as(f"{self.name}: the download failed", fix):
            found = huggingface_hub.snapshot_download(
                self.name, revision=self.folder.name, allow_patterns=patterns, cache_dir=cache
            )
        return Path(found)

    def _file(self, file: str) -> Path:
        """The hub is asked only if the file is not here yet."""
        if self._local.is_dir():
            return self._local / file
        return downloaded(self.name, file) or Path(huggingface_hub.hf_hub_download(self.name, file))
