"""What a stage's results depend on, in a form that can say what has changed."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mice_allennlp.components import Config, registered, resolved
from mice_allennlp.config.layers import PARTS, merged
from mice_allennlp.config.settings import Settings
from mice_allennlp.files.digests import (
    bytes_digest,
    code_digest,
    digest,
    folder_files,
    model_digest,
)
from mice_allennlp.files.paths import is_absolute_path, with_paths
from mice_allennlp.store.keys import MODEL_KEYS, flat

_OF_NO_EFFECT = ("cuda_device", "train_data", "row_timeout", "rows_at_once")


class Fingerprint:
    """
    `config` under dotted keys, less the settings that affect no result. `contents` are digests of
    data, by a name for the user.
    """

    def __init__(self, config: Mapping[str, Any], **contents: str) -> None:
        self._sections, self._settings = config.keys(), _that_count(config)
        files = _other_paths(config)
        digests = {
            key: model_digest(value) if _names_model(key, value) else _file_digest(value)
            for key, value in self._settings.items()
            if key in files or _names_model(key, value)
        }
        code = {f"the code of {module}": code_digest(module) for module in self._users_modules()}
        self.values = self._settings | {
            name: {"contents": each} for name, each in (digests | code | contents).items()
        }
        # Not if a part is on a server, or is code that may read other files.
        is_remote = any(key.endswith(".endpoint") and x for key, x in self._settings.items())
        self.is_complete = not (is_remote or code)

    def differences(self, stored: Config, config: Config) -> list[str]:
        """
        From the `values` that a run `stored`. Its `config` supplies the settings that they lack,
        and tells which of them still count. A setting that is newer than both had its default.
        """
        usual = default_values()
        for key, name, kind in self._parts():
            own = resolved(PARTS[name], kind, name)
            del own["type"]
            usual |= flat(own, key)
        old = {key: usual.get(key) for key in self._settings}
        old |= _that_count(merged({key: config[key] for key in self._sections if key in config}))
        old |= {key: value for key, value in stored.items() if key in self.values or not config}
        changed = [key for key, value in old.items() if not self._is_same(key, value)]
        # A new type brings settings of its own, which are no news.
        retyped = tuple(key.removesuffix("type") for key in changed if key.endswith(".type"))
        return [
            f"{key.removesuffix('.path')} (its contents)"
            if isinstance(old[key], dict) or isinstance(self.values.get(key), dict)
            else f"{key} ({json.dumps(old[key])}, now {json.dumps(self.values.get(key))})"
            for key in changed
            if key.endswith(".type") or not key.startswith(retyped)
        ]

    def _is_same(self, key: str, old: Any) -> bool:
        if old == self.values.get(key):
            return True
        if _names_model(key, setting := self._settings.get(key)):
            return is_same_model(str(setting), old)
        return key in self._settings and old == setting  # A path may be stored as it was typed.

    def _parts(self) -> Iterator[tuple[str, str, str]]:
        """Each one's key, such as `judges.0`, its name in `PARTS`, and its type."""
        for key, kind in self._settings.items():
            part, _, last = key.rpartition(".")
            name = re.sub(r"\.\d+$", "", part).rpartition(".")[2]
            if last == "type" and name in PARTS:
                yield part, name, kind

    def _users_modules(self) -> Iterator[str]:
        """Those of the functions and classes that the parts stand for."""
        for key, name, kind in self._parts():
            module = registered(PARTS[name], kind, name)[0].__module__
            if (name, kind) == ("classifier", "callable"):
                yield str(self._settings[f"{key}.path"]).partition(":")[0]
            elif not module.startswith("mice_allennlp."):
                yield module


def default_values() -> dict[str, Any]:
    """Of the settings, under dotted keys."""
    return dict(flat({**Settings(classifier={"path": ""}).to_config(), "classifier": {}}))


def is_same_model(location: str, stored: Any) -> bool:
    """A hub's model may have been downloaded only after its fingerprint was taken."""
    now, old = model_digest(location), stored.get("contents") if isinstance(stored, dict) else None
    if old == now or (old == location and now.startswith(f"{location}@")):
        return True
    # Release 1 counted every file of a model's folder, with the notes and the checkpoints.
    path = Path(location).expanduser()
    return bool(old) and path.is_dir() and old == bytes_digest(folder_files(path))


def _that_count(config: Mapping[str, Any]) -> dict[str, Any]:
    settings = dict(flat(config))

    def counts(key: str) -> bool:
        parent, _, last = key.rpartition(".")
        if last == "base_model":
            return str(settings.get(f"{parent}.path")).endswith(".pth")
        if key.startswith("stage1."):  # Stage 1 screens nothing, and its own batches do count.
            return not key.endswith(("classifier.batch_size", "classifier.screening")) and (
                not key.startswith("stage1.trainer.checkpointer.")
            )
        if parent.endswith("client"):
            return False
        if parent == "data":  # The rows themselves stand for the others.
            return last in ("limit", "sample")
        return last not in ("batch_size", "client") and key not in _OF_NO_EFFECT

    return {key: value for key, value in settings.items() if counts(key)}


def _other_paths(config: Mapping[str, Any]) -> set[str]:
    """The keys of the settings that hold a path, such as one in an archive's `overrides`."""

    def hidden(text: str) -> str | None:
        is_path = text.startswith(("./", "../", "~/")) and Path(text).expanduser().exists()
        return None if is_path or is_absolute_path(text) else text

    rest = dict(flat(with_paths(config, hidden)))
    return {key for key, value in flat(config) if isinstance(value, str) and rest[key] is None}


def _file_digest(name: str) -> str:
    """A folder may be a cache that grows, so it counts by its place."""
    path = Path(name).expanduser()
    return bytes_digest([path]) if path.is_file() else digest(str(path.resolve()))


def _names_model(key: str, value: Any) -> bool:
    return isinstance(value, str) and key.rpartition(".")[2] in MODEL_KEYS
