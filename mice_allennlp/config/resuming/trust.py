"""
A run folder may come from someone else. So its settings never decide alone what is contacted,
imported, unpickled or read from the environment: the command must name those too.
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mice_allennlp.classifiers.loading import typed
from mice_allennlp.compat.old_torch import TORCH_RESTRICTS
from mice_allennlp.components import Config, parameters
from mice_allennlp.config.layers import COMPONENTS, PARTS
from mice_allennlp.config.settings import AuditSettings
from mice_allennlp.files.archives import is_archive, is_url
from mice_allennlp.files.digests import downloaded
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.store.keys import MODEL_KEYS, flat
from mice_allennlp.store.migrations import EARLIER_DEFAULT_MODELS
from mice_allennlp.training.recipe import recipe

# Whatever these hold is only ever text.
_TEXT = re.compile(
    r"(protect|only|avoid|describe|contrast_label|task\.(?!type$)\w+|data\.path"
    r"|classifier\.(labels|prompt|template|keys|threshold)|probes\.\d+\.(groups|pairs|text))(\.|$)"
)
# Where a component is named: by a `type`, or by a string that stands in its place.
_COMPONENT = re.compile(
    rf"({'|'.join(COMPONENTS)}|(.+\.)?(type|{'|'.join(PARTS.keys() - COMPONENTS)})(\.\d+)?"
    r"|classifier\.predictor|data\.reader|stage1\.(?!dataset_reader\.(classifier|task)\.).+)"
)
# These go to a library as they are.
_PASSED_ON = ("overrides", "predictor_args", "trusted", "trust_remote_code")


def require_confirmed(folder: Path, stored: Config, given: Config) -> None:
    """Refuses the `stored` settings that reach outside the run, unless `given` has its own."""
    named = dict(_settings(given))
    wanted = {
        key: (value, acts)
        for key, value in _settings(stored)
        if not _is_replaced(key, value, named) and (acts := [*_acts(key, value, given)])
    }
    if wanted:
        told = dict.fromkeys(act for _, each in wanted.values() for act in each)
        options = " ".join(option(key, value) for key, (value, _) in wanted.items())
        raise MiceError(
            f"{folder}: its stored settings would {', and '.join(told)}. A run folder does not "
            f"decide that alone. If you want it, add this to the command: {options}"
        )


def _settings(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each that `-o` can name by itself. A list is one setting."""
    for key, value in config.items():
        if isinstance(value, Mapping) and key not in _PASSED_ON:
            yield from _settings(value, f"{prefix}{key}.")
        elif not prefix and key in COMPONENTS:
            yield f"{key}.type", value
        else:
            yield prefix + key, value


def _is_replaced(key: str, value: Any, named: Mapping[str, Any]) -> bool:
    """A stored mapping is merged with the command's, so that must repeat each of its keys."""
    if isinstance(value, Mapping):
        return dict(flat(value)).keys() <= dict(flat(named.get(key) or {})).keys()
    return any(key == name or key.startswith(f"{name}.") for name in named)


def _values(config: Any, key: str = "") -> Iterator[tuple[str, str]]:
    for name, value in flat(config, key):
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, str) and not _TEXT.match(name):
                yield name, each


def _acts(key: str, value: Any, given: Config) -> Iterator[str]:
    if key.rpartition(".")[2] in _PASSED_ON:
        if value:
            yield f"load the predictor with {key} {json.dumps(value)}"
    elif key == "classifier.type" and value in ("sklearn", "setfit", "callable"):
        if value != typed({"path": given["classifier"]["path"]})["type"]:
            yield f"{'import' if value == 'callable' else 'unpickle'} {given['classifier']['path']}"
    else:
        yield from filter(None, (_act(*each) for each in _values(value, key)))


def _act(key: str, value: str) -> str | None:
    name = key.rpartition(".")[2]
    if name == "endpoint":
        return f"send your texts to {value}"
    if name == "key_variable":
        return f"send the environment variable {value} as a key"
    if name == "replies":
        return f"keep an endpoint's replies in {value}"
    if is_url(value):
        return f"download {value}"
    if name in MODEL_KEYS or key == "audit.encoder":
        return (
            None if value in _default_models() or key.startswith("probes.") else _model_act(value)
        )
    if _COMPONENT.fullmatch(key) and "." in value:  # AllenNLP imports a name with a dot in it.
        return f"import {value}"
    # Stage 1's settings go to AllenNLP's trainer, whose callbacks can reach other hosts.
    if key.startswith("stage1.") and not _is_plain_tuning(key.removeprefix("stage1."), value):
        return f"tune the editor with {key} {json.dumps(value)}"
    return None


def _default_models() -> set[Any]:
    """Today's, as our own parts have them, and those of earlier releases."""
    found = {*EARLIER_DEFAULT_MODELS, recipe()["model"]["model_name"], AuditSettings().encoder}
    for name, base in PARTS.items():
        for kind in base.list_available():
            if base.resolve_class_name(kind)[0].__module__.startswith("mice_allennlp."):
                found |= {v for k, v in parameters(base, kind, name).items() if k in MODEL_KEYS}
    return found


def _model_act(location: str) -> str | None:
    if is_archive(location) or location.endswith((".pth", ".gguf", ".json")):  # These hold no code.
        return None
    if not TORCH_RESTRICTS:
        return f"unpickle the weights of {location}"
    is_here = Path(location).expanduser().exists() or downloaded(location, "config.json")
    is_hub_name = location.count("/") < 2 and not location.startswith((".", "/", "~"))
    return f"download {location}" if is_hub_name and not is_here else None


def _is_plain_tuning(key: str, value: str) -> bool:
    parts = ("dataset_reader.masker.", "trainer.optimizer.", "trainer.learning_rate_scheduler.")
    return key.startswith(parts) or (key, value) in {*_values(recipe())}
