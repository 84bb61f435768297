"""The defaults that depend on the classifier, the language or the editor."""

import json
import logging
import shlex
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.loading import task_config
from mice_allennlp.common.advice import either, option
from mice_allennlp.common.errors import MiceError, quoted
from mice_allennlp.common.frozen import thawed
from mice_allennlp.config import parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.editors.loading import editor_kind
from mice_allennlp.judges.independence import OwnModel
from mice_allennlp.judges.labels import label_words
from mice_allennlp.nn.language_model import DEFAULT_LANGUAGE_MODEL
from mice_allennlp.nn.masked_language_model import MULTILINGUAL_MODEL
from mice_allennlp.tasks import Task

logger = logging.getLogger(__name__)


def for_classifier(
    settings: Settings, model: Classifier, row_keys: Collection[str] = ()
) -> Settings:
    """Adds the task's inputs and labels, and a masker that can do without gradients if need be."""
    masker = {} if model.has_gradients else {"type": "occlusion"}
    return replace(
        settings,
        task=task_config(thawed(settings.task), model, row_keys),
        masker={**masker, **settings.masker},
    )


def with_models(settings: Settings, model: Classifier, task: Task) -> Settings:
    """Settles the language model, the judges and the extra editors."""
    words = label_words(task, settings.describe)
    unnamed = [label for label in task.labels if label not in words]
    judges = _default_judges(settings, knows_meanings=len(words) > 1 or not task.labels)
    if settings.language != "en" and settings.language_model == DEFAULT_LANGUAGE_MODEL:
        settings = replace(settings, language_model=None)
    settings = _with_defaults_loaded(settings, judges, model)
    if unnamed and settings.judges and settings.language == "en":
        logger.warning(
            'Meaning is not judged for %s, so such edits are "readable" at best. Say what each '
            "label means: %s.",
            quoted(unnamed[:5]) + (" and others" if len(unnamed) > 5 else ""),
            either(
                f"--describe '{unnamed[0]}=a few words'",
                option("describe", {unnamed[0]: "a few words"}),
            ),
        )
    if settings.extra_editors is None:
        # The masked language model that judges is in memory already, so it proposes too.
        shared = [
            {"type": "masked_lm", "path": each["path"]}
            for each in settings.judge_configs
            if each["type"] == "masked_lm"
        ]
        negation = [{"type": "negation"}] if shared and settings.language == "en" else []
        extras = [*shared[:1], *negation]
        main = settings.editor.get("type")
        settings = replace(settings, extra_editors=tuple(e for e in extras if e["type"] != main))
    return settings


def _default_judges(settings: Settings, knows_meanings: bool) -> list[Any]:
    """Outside English, the editor's own masked language model judges."""
    if settings.judges is not None or not settings.language_model:
        return []
    if settings.language == "en":
        return ["masked_lm", *(["instruction"] if knows_meanings else [])]
    logger.warning(
        'Outside English, only a chat judge can judge meaning, so edits are "readable" at best.'
    )
    is_masked = settings.editor.get("type") == "masked_lm"
    path = (is_masked and settings.editor.get("path")) or MULTILINGUAL_MODEL
    return [{"type": "masked_lm", "path": path}]


def _with_defaults_loaded(settings: Settings, judges: list[Any], model: Classifier) -> Settings:
    """All are tried before any is reported, so that one change to the command is enough."""
    causes, usable = [], []
    without: dict[str, Any] = {}
    if settings.language_model == DEFAULT_LANGUAGE_MODEL:
        try:
            parts.language_model(settings)
        except MiceError as error:
            causes.append(f"The default language model, which weighs fluency, fails. {error}")
            without["language_model"] = None
    for judge in judges:
        try:
            parts.judges(replace(settings, judges=(judge,)), model)
            usable.append(judge)
        except OwnModel as error:
            logger.warning("Verdicts go without a default judge. %s", error)
        except MiceError as error:
            causes.append(f"A default judge, which gives verdicts, fails. {error}")
    if settings.judges is None:
        without["judges"] = usable
        settings = replace(settings, judges=tuple(usable))
    if causes:
        fix = either(f"-o {shlex.quote(json.dumps(without))}", f"overrides={without}")
        listed = "".join(f"\n- {cause}" for cause in causes)
        raise MiceError(f"a default model does not load.{listed}\nTo go on without it, pass {fix}.")
    return settings


def for_editor(settings: Settings) -> Settings:
    """Adds the kind of editor that its path holds; outside English, a multilingual one."""
    editor = dict(settings.editor)
    if (
        settings.language != "en"
        and editor.get("path") is None
        and editor.get("type") in (None, "masked_lm")
    ):
        editor["path"] = MULTILINGUAL_MODEL
    editor["type"] = editor_kind(editor)
    if settings.language != "en" and editor["type"] in ("t5", "negation"):
        logger.warning(
            'The editor "%s" is made for English. For "%s", leave it out, or give a multilingual '
            "masked language model or a chat model.",
            editor["type"],
            settings.language,
        )
    return replace(settings, editor=editor)
