"""The settings of a whole experiment, and the components that they describe."""

import json
import logging
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from allennlp.common import Params
from allennlp.training.metrics import Metric

from mice_allennlp.archives import local_path
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.loading import classifier_settings, task_settings
from mice_allennlp.devices import choose_cuda_device
from mice_allennlp.editors import Editor
from mice_allennlp.errors import MiceError, describe, quoted, reported_as
from mice_allennlp.language_model import (
    DEFAULT_LANGUAGE_MODEL,
    LanguageModel,
    shared_language_model,
)
from mice_allennlp.maskers import Masker
from mice_allennlp.metrics import EditMetric
from mice_allennlp.protection import Protection
from mice_allennlp.searchers import Searcher
from mice_allennlp.settings import Settings, build, overridden, resolved
from mice_allennlp.tasks import Task

logger = logging.getLogger(__name__)

CONTRASTS = ("second", "gold", "all")
# These two are read off the records themselves, so every run has them.
BASIC_METRICS = ("flip_rate", "minimality")
_COMPONENTS = ("classifier", "task", "masker", "editor", "searcher")
_DEFAULTS: Settings = {
    **{name: {} for name in _COMPONENTS},
    "language_model": DEFAULT_LANGUAGE_MODEL,
    "metrics": None,
    "contrast": "second",
    "contrast_label": None,
    "protect": {},
    "seed": 0,
    "cuda_device": None,
    "data": {
        "path": None,
        "reader": None,
        "split": "test",
        "encoding": "utf-8",
        "limit": None,
        "sample": None,
    },
    "train_data": None,
    "stage1": {},
}


def read_config(location: str) -> Settings:
    path = local_path(location)
    with reported_as(f"{location}: it is not a jsonnet file of settings", "Mend it."):
        return dict(Params.from_file(path).as_dict(quiet=True))


class Experiment:
    """
    Builds each component when it is first needed, and then writes its settings out in full.
    `layers` are settings with plain or dotted keys; a later one overrides an earlier one.
    """

    def __init__(self, *layers: Mapping[str, Any]) -> None:
        settings = _DEFAULTS
        for layer in layers:
            settings = overridden(settings, layer)
        _check_keys(settings, _DEFAULTS, "")
        _check_keys(settings["data"], _DEFAULTS["data"], "data.")
        for name in _COMPONENTS:
            if isinstance(settings[name], str):
                settings[name] = {"type": settings[name]}
            if not isinstance(settings[name], dict):
                raise MiceError(f'{name}: write it as {{"type": "...", "setting": value}}.')
        if settings["contrast"] not in CONTRASTS:
            raise MiceError(
                f'contrast is "{settings["contrast"]}". Use one of {quoted(CONTRASTS)}.'
            )
        if settings["contrast_label"] is not None and settings["contrast"] != "second":
            raise MiceError("--contrast and --contrast-label both choose the label. Give only one.")
        self.settings = settings
        self.has_editor = (
            "path" in settings["editor"] or settings["editor"].get("type", "t5") != "t5"
        )
        self.cuda_device = choose_cuda_device(settings["cuda_device"])
        self.protection = Protection(settings["protect"])
        self.row_keys: Collection[str] = ()
        # These take no time, so a mistake in their settings shows before any model loads.
        self.searcher: Searcher = self._build(Searcher, "searcher")
        for base, name in ((Masker, "masker"), (Editor, "editor")):
            resolved(base, settings[name], name)

    @cached_property
    def classifier(self) -> Classifier:
        self.settings["classifier"] = classifier_settings(self.settings["classifier"])
        return self._build(Classifier, "classifier", cuda_device=self.cuda_device)

    @cached_property
    def task(self) -> Task:
        self.settings["task"] = task_settings(self.settings["task"], self.classifier, self.row_keys)
        return self._build(Task, "task")

    @cached_property
    def masker(self) -> Masker:
        if not self.classifier.has_gradients:
            self.settings["masker"].setdefault("type", "occlusion")
        masker = self._build(Masker, "masker")
        if masker.needs_gradients and not self.classifier.has_gradients:
            raise MiceError('this predictor has no gradients. Set masker.type to "occlusion".')
        return masker

    @cached_property
    def editor(self) -> Editor:
        return self._build(Editor, "editor", task=self.task, cuda_device=self.cuda_device)

    @cached_property
    def language_model(self) -> LanguageModel | None:
        path = self.settings["language_model"]
        try:
            return shared_language_model(path, self.cuda_device) if path else None
        except MiceError as error:
            if path != DEFAULT_LANGUAGE_MODEL:
                raise
            # Someone offline, with a predictor and an editor of their own, never asked for it.
            logger.info(describe(error))
            logger.warning(
                "%s does not load, so edits are not checked for fluency. "
                "Set language_model to a folder that holds one, or to null.",
                path,
            )
            self.settings["language_model"] = None
            return None

    @cached_property
    def metrics(self) -> dict[str, EditMetric]:
        """Those that go beyond `BASIC_METRICS`, by name."""
        given = self.settings["metrics"]
        if given is None:
            given = list(BASIC_METRICS)
            if self.language_model:
                given.append({"type": "perplexity_ratio", "path": self.settings["language_model"]})
        if not isinstance(given, list):
            raise MiceError('metrics must be a list, such as ["flip_rate", {"type": "fluency"}].')
        self.settings["metrics"] = [resolved(Metric, each, "metrics") for each in given]
        built = {}
        for each in self.settings["metrics"]:
            metric = build(Metric, each, "metrics", cuda_device=self.cuda_device)
            if not isinstance(metric, EditMetric):
                raise MiceError(f'metrics: "{each["type"]}" does not score edits. Leave it out.')
            if each["type"] not in BASIC_METRICS:
                built[each["type"]] = metric
        return built

    def unload(self) -> None:
        """Lets go of the models, once the settings are all that is needed."""
        for name in ("classifier", "editor", "language_model", "metrics"):
            vars(self).pop(name, None)
        shared_language_model.cache_clear()

    def _build(self, base: Any, name: str, **supplied: Any) -> Any:
        given = self.settings[name]
        self.settings[name] = resolved(base, given, name)
        # A default that is an object has no form that a config could give back.
        usable = {k: v for k, v in self.settings[name].items() if k in given or k == "type"}
        return build(base, usable, name, **supplied)


def _check_keys(given: Any, known: Mapping[str, Any], prefix: str) -> None:
    if not isinstance(given, dict):
        raise MiceError(f"{prefix[:-1]} is {json.dumps(given)}. Give it the keys {quoted(known)}.")
    if unknown := [prefix + key for key in given if key not in known]:
        raise MiceError(
            f"there is no setting {quoted(unknown)}. "
            f"The settings are {quoted(prefix + key for key in known)}."
        )
