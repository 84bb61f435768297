"""Settings under dotted keys, as fingerprints hold them, and the files that they name."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

# Settings that name a model. The model counts, and not where it lies.
MODEL_KEYS = ("path", "notes", "weights_file", "base_model", "model_name", "language_model")


def flat(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """A list of components is numbered, as in `judges.0.path`. Any other list is one value."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from flat(item, f"{key}.{name}" if key else name)
    else:
        yield key, json.loads(json.dumps(value))


def named_paths(config: Mapping[str, Any]) -> Iterator[str]:
    """Those of the settings that may name a file or a folder."""
    keys = (*MODEL_KEYS, "train_data")
    return (v for k, v in flat(config) if isinstance(v, str) and k.rpartition(".")[2] in keys)


def input_paths(config: Mapping[str, Any], others: Iterable[str]) -> set[str]:
    """Absolute, of what `config` and `others` name. A module or a function stands for its file."""
    files = map(_file, (*named_paths(config), *others))
    return {os.path.realpath(file) for file in files if file}


def _file(name: str) -> str | None:
    path = os.path.expanduser(name)
    module = sys.modules.get(name.partition(":")[0])
    return path if os.path.exists(path) else getattr(module, "__file__", None)
