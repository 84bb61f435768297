"""What a stage's results depend on, in a form that can say what has changed."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache

from mice_allennlp.archives import is_url, local_path

Fingerprint = dict[str, Any]

# Settings that name a model. The model counts, and not where it lies.
MODEL_KEYS = ("path", "weights_file", "base_model", "model_name", "language_model")


def fingerprint(settings: Mapping[str, Any], **contents: str) -> Fingerprint:
    """`settings` under dotted keys; `contents` are digests of data, by a name for the user."""
    found = dict(_flat(settings, ""))
    for key, value in found.items():
        if isinstance(value, str) and key.rpartition(".")[2] in MODEL_KEYS:
            found[key] = {"contents": _model_digest(value)}
    return {**found, **{name: {"contents": value} for name, value in contents.items()}}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def differences(old: Fingerprint, new: Fingerprint) -> list[str]:
    changed = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    # A new type brings settings of its own, which are no news.
    retyped = tuple(key.removesuffix("type") for key in changed if key.endswith(".type"))
    return [
        f"{key.removesuffix('.path')} (its contents)"
        if isinstance(old.get(key), dict) or isinstance(new.get(key), dict)
        else f"{key} ({json.dumps(old.get(key))}, now {json.dumps(new.get(key))})"
        for key in changed
        if key.endswith(".type") or not key.startswith(retyped)
    ]


def _flat(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _flat(item, f"{key}.{name}" if key else name)
    else:
        yield key, json.loads(json.dumps(value))


def _model_digest(location: str) -> str:
    path = local_path(location) if is_url(location) else Path(location).expanduser()
    if not path.exists():
        return _hub_revision(location)
    found = hashlib.sha256()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
        if file.is_file() and not hidden and file.suffix != ".log":
            with file.open("rb") as opened:
                while block := opened.read(2**20):
                    found.update(block)
    return found.hexdigest()[:16]


def _hub_revision(name: str) -> str:
    try:
        cached = try_to_load_from_cache(name, "config.json")
    except ValueError:  # It is no hub name: a function's, say.
        return name
    return f"{name}@{Path(cached).parent.name}" if isinstance(cached, str) else name
