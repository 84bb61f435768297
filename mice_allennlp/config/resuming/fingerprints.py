"""What a stage's results depend on, in a form that can say what has changed."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mice_allennlp.components import Config, registered, resolved
from mice_allennlp.config.layers import PARTS, merged
from mice_allennlp.config.resuming.migrations import digest_of_release_1
from mice_allennlp.config.resuming.trust import is_safe_to_resolve
from mice_allennlp.config.settings import Settings
from mice_allennlp.files.digests import bytes_digest, code_digest, digest, model_digest
from mice_allennlp.files.paths import is_absolute_path, with_paths
from mice_allennlp.store.keys import MODEL_KEYS, flat

_OF_NO_EFFECT = ("cuda_device", "train_data", "row_timeout", "rows_at_once")


class Fingerprint:
    """
    `config` under dotted keys, less the settings that affect no result. `contents` are digests of
    data, by a name for the user.
    """

    def __init__(self, config: Mapping[str, Any], **contents: str) -> None:
        self.keys = config.keys()
        self.settings = settings_that_count(config)
        self.values = dict(self.settings)
        files = _other_paths(config)
        for key, value in self.settings.items():
            if _names_model(key, value):
                self.values[key] = {"contents": model_digest(value)}
            elif key in files:
                self.values[key] = {"contents": _file_digest(Path(value).expanduser())}
            if module := self._users_module(key, value):
                self.values[f"the code of {module}"] = {"contents": code_digest(module)}
        # Not if a part is on a server, or is code that may read other files.
        self.is_complete = not any(
            key.startswith("the code of ") or (key.endswith(".endpoint") and value)
            for key, value in self.values.items()
        )
        self.values.update({name: {"contents": value} for name, value in contents.items()})

    def _users_module(self, key: str, value: Any) -> str | None:
        """The module of the function or class that a `type` stands for, unless it is ours."""
        *parents, last = key.split(".")
        name = next((part for part in reversed(parents) if not part.isdigit()), "")
        if last != "type" or name not in PARTS:
            return None
        if (name, value) == ("classifier", "callable"):
            return str(self.settings[key.removesuffix("type") + "path"]).partition(":")[0]
        module = registered(PARTS[name], value, name)[0].__module__
        return None if module.startswith("mice_allennlp.") else module

    def differences(self, stored: Config, config: Config) -> list[str]:
        """
        From the `values` that a run `stored`. Its `config` supplies the settings that they lack,
        and tells which stored keys still count.
        """
        own = {key: config[key] for key in self.keys if key in config}
        today = _spelled_out(own) if is_safe_to_resolve(own, self.settings) else {}
        old = {
            **settings_that_count({key: today[key] for key in self.keys if key in today}),
            **{k: v for k, v in stored.items() if k in self.values},
        }
        changed = [
            key
            for key in {**old, **self.values}
            if (key in old or key in self.settings) and not self._is_same(key, old.get(key))
        ]
        # A new type brings settings of its own, which are no news.
        retyped = tuple(key.removesuffix("type") for key in changed if key.endswith(".type"))
        return [
            f"{key.removesuffix('.path')} (its contents)"
            if isinstance(old.get(key), dict) or isinstance(self.values.get(key), dict)
            else f"{key} ({json.dumps(old.get(key))}, now {json.dumps(self.values.get(key))})"
            for key in changed
            if key.endswith(".type") or not key.startswith(retyped)
        ]

    def _is_same(self, key: str, old: Any) -> bool:
        setting = self.settings.get(key)
        if _names_model(key, setting):
            return is_same_model(str(setting), old)
        # A path may be stored as it was typed.
        return old == self.values.get(key) or (key in self.settings and old == setting)


def is_same_model(location: str, stored: Any) -> bool:
    """A hub's model may have been downloaded only after its fingerprint was taken."""
    now, old = model_digest(location), stored.get("contents") if isinstance(stored, dict) else None
    if old == now or (old == location and now.startswith(f"{location}@")):
        return True
    return old is not None and old == digest_of_release_1(location)


def settings_that_count(config: Mapping[str, Any]) -> dict[str, Any]:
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


def _spelled_out(config: Config) -> Config:
    """A stored config, with the defaults of the settings that have been added since."""
    if "stage1" not in config:
        return Settings.from_config(merged(config)).to_config()
    reader = config["stage1"].get("dataset_reader", {})
    parts = {n: resolved(PARTS[n], reader[n], n) for n in ("classifier", "task") if n in reader}
    return {"stage1": {**config["stage1"], "dataset_reader": {**reader, **parts}}}


def _other_paths(config: Mapping[str, Any]) -> set[str]:
    """The keys of the settings that hold a path, such as one in an archive's `overrides`."""

    def hidden(text: str) -> str | None:
        is_path = text.startswith(("./", "../", "~/")) and Path(text).expanduser().exists()
        return None if is_path or is_absolute_path(text) else text

    rest = dict(flat(with_paths(config, hidden)))
    return {key for key, value in flat(config) if isinstance(value, str) and rest[key] is None}


def _file_digest(path: Path) -> str:
    """A folder may be a cache that grows, so it counts by its place."""
    return bytes_digest([path]) if path.is_file() else digest(str(path.resolve()))


def _names_model(key: str, value: Any) -> bool:
    return isinstance(value, str) and key.rpartition(".")[2] in MODEL_KEYS
