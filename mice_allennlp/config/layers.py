"""Reading configs, and laying one over another."""

import json
from collections.abc import Mapping, Set
from os import PathLike, environ, fspath
from pathlib import Path
from typing import Any

import numpy as np
from allennlp.common import Registrable
from allennlp.common.params import evaluate_snippet
from allennlp.data import DatasetReader
from allennlp.data.samplers import BatchSampler
from allennlp.models import Model
from allennlp.training.learning_rate_schedulers import LearningRateScheduler
from allennlp.training.metrics import Metric
from allennlp.training.optimizers import Optimizer

from mice_allennlp.classifiers import Classifier
from mice_allennlp.components import Config, parameters, without_defaults
from mice_allennlp.editors import Editor
from mice_allennlp.explanation import METHODS
from mice_allennlp.files.archives import local_path
from mice_allennlp.files.paths import located, with_paths
from mice_allennlp.judges import Judge
from mice_allennlp.maskers import Masker
from mice_allennlp.messages.errors import MiceError, at, quoted, reported_as
from mice_allennlp.probes import Probe
from mice_allennlp.searchers import Searcher
from mice_allennlp.store.migrations import migrated_config
from mice_allennlp.tasks import Task
from mice_allennlp.text.protection import by_kind

COMPONENTS: dict[str, type[Registrable]] = {
    "classifier": Classifier,
    "task": Task,
    "masker": Masker,
    "editor": Editor,
    "searcher": Searcher,
}
# Every setting that names a part, or a list of them.
PARTS: dict[str, type[Registrable]] = {
    **COMPONENTS,
    "fallback_editor": Editor,
    "judges": Judge,
    "metrics": Metric,
    "probes": Probe,
}
# With those of Stage 1's recipe.
_BASES: dict[str, type[Registrable]] = {
    **COMPONENTS,
    "dataset_reader": DatasetReader,
    "model": Model,
    "batch_sampler": BatchSampler,
    "optimizer": Optimizer,
    "learning_rate_scheduler": LearningRateScheduler,
}
# The keys inside these are the user's own, and may hold dots.
_VERBATIM = ("overrides", "label_map", "predictor_args", "describe", "threshold")
# A layer that sets one of these alone puts its rival, from the layers below, aside.
_RIVALS = {
    "data.limit": "sample",
    "data.sample": "limit",
    "contrast": "contrast_label",
    "contrast_label": "contrast",
}


def read_config(location: str) -> Config:
    path = local_path(location)
    fix = "Correct the syntax at the place named."
    with reported_as(f"{location}: it is not a jsonnet file of settings", fix):
        # `Params.from_file` would stop at a byte-order mark, and read a label "None" as null.
        variables = {
            name: value.encode(errors="replace").decode() for name, value in environ.items()
        }
        options = {"ext_vars": variables, "jpathdir": str(path.parent)}
        config = {**json.loads(evaluate_snippet(str(path), path.read_text("utf-8-sig"), **options))}
    with at(location):
        config = migrated_config(config, location)
    is_of_a_run = (path.parent / "run.json").exists()
    return with_paths(config, lambda name: located(name, path.parent)) if is_of_a_run else config


def merged(*layers: Mapping[str, Any]) -> Config:
    """Each layer overrides those before it, but for `protect` and `only`, which add up."""
    config: Config = {}
    method = next((each["method"] for each in reversed(layers) if "method" in each), None)
    for layer in map(_nested, [_method(method), *layers]):
        layer.pop("method", None)
        for key in ("protect", "only"):
            if layer.get(key) is not None:
                old, new = by_kind(config.get(key), key), by_kind(layer[key], key)
                layer[key] = {
                    kind: [*old[kind], *(each for each in new[kind] if each not in old[kind])]
                    for kind in new
                    if old[kind] or new[kind]
                }
        if isinstance(layer.get("language"), str):  # Such as "DE" or "zh-CN".
            layer["language"] = layer["language"].lower().replace("_", "-").partition("-")[0]
        config = overridden(config, layer)
    return config


def _method(name: Any) -> Config:
    """A method is a set of settings, which all others override."""
    if name not in (None, *METHODS):
        raise MiceError(f'method is "{name}". Use one of {quoted(METHODS)}.')
    return (
        json.loads(Path(__file__).with_name("paper.json").read_bytes()) if name == "paper" else {}
    )


def overridden(config: Mapping[str, Any], overrides: Mapping[str, Any], prefix: str = "") -> Config:
    """A copy with `overrides` merged in. Their keys may be dotted, and missing parents are made."""
    layer = _nested(overrides)
    aside = {_RIVALS.get(prefix + key) for key, value in layer.items() if value is not None}
    result = {key: copied(value) for key, value in config.items() if key not in aside}
    for key, value in layer.items():
        old = result.get(key)
        old = {"type": old} if isinstance(old, str) else old if isinstance(old, dict) else {}
        if not isinstance(value, dict):
            result[key] = value
        elif key in _VERBATIM:
            result[key] = {**old, **value}
        else:
            result[key] = overridden(_kept(key, old, value.get("type")), value, f"{prefix}{key}.")
    return result


def copied(value: Any) -> Any:
    """As JSON would hold it, so a tuple becomes a list, and a path or a key its text."""
    if isinstance(value, (np.generic, np.ndarray)):  # As a DataFrame's cell is.
        value = value.tolist()
    if isinstance(value, Set):
        value = sorted(value, key=str)
    if isinstance(value, Mapping):
        return {str(key): copied(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(copied, value))
    return fspath(value) if isinstance(value, PathLike) else value


def _nested(layer: Mapping[str, Any]) -> Config:
    """Without dotted keys, so that the order of a layer's keys makes no difference."""
    nested: Config = {}
    for dotted, value in copied(layer).items():
        key, _, rest = dotted.partition(".")
        if rest:
            value = {rest: value}
        elif isinstance(value, str) and key in COMPONENTS:
            value = {"type": value}
        both = isinstance(value, dict) and isinstance(nested.get(key), dict)
        nested[key] = {**nested[key], **value} if both else value
    return nested


def _kept(name: str, old: Config, kind: str | None) -> Config:
    """When a component's type changes, it keeps the chosen settings that the new type has too."""
    base = _BASES.get(name)
    before = old.get("type")
    if kind is None or before in (None, kind):
        return old
    if base is None or (name not in COMPONENTS and kind not in base.list_available()):
        return {}
    known = parameters(base, kind, name)
    chosen = without_defaults(base, old, name) if before in base.list_available() else old
    return {key: value for key, value in chosen.items() if key in known}
