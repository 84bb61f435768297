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
from mice_allennlp.common.components import Config, parameters, registered, resolved
from mice_allennlp.common.errors import MiceError, quoted
from mice_allennlp.common.frozen import thawed
from mice_allennlp.config import parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.editors import Editor
from mice_allennlp.editors.loading import with_kind
from mice_allennlp.editors.rewrite.editor import NEEDS_ITS_SEARCHER
from mice_allennlp.editors.rewrite.prompts import LANGUAGES
from mice_allennlp.judges.independence import OwnModel
from mice_allennlp.judges.instruction import INSTRUCTION_LANGUAGES
from mice_allennlp.judges.labels import label_words
from mice_allennlp.nn.language_model import DEFAULT_LANGUAGE_MODEL
from mice_allennlp.nn.masked_language_model import MULTILINGUAL_MODEL
from mice_allennlp.request import NEEDS_REWRITES
from mice_allennlp.searchers import Searcher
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


def with_models(
    settings: Settings, model: Classifier, task: Task, learns_labels: bool = False
) -> Settings:
    """Settles the language model, the judges and the extra editors."""
    words = label_words(task, parts.descriptions(settings, task))
    judges = _default_judges(settings, learns_labels or len(words) > 1 or not task.labels)
    if settings.language != "en" and settings.language_model == DEFAULT_LANGUAGE_MODEL:
        settings = replace(settings, language_model=None)
    settings = _with_defaults_loaded(settings, judges, model)
    if not learns_labels:
        warn_of_unnamed_labels(settings, task)
    if settings.extra_editors is None:
        settings = replace(settings, extra_editors=_default_extra_editors(settings))
    return settings


def warn_of_unnamed_labels(settings: Settings, task: Task) -> None:
    words = label_words(task, parts.descriptions(settings, task))
    unnamed, rewrites = [x for x in task.labels if x not in words], _rewrites(settings)
    if unnamed and (rewrites or (settings.judges and settings.language == "en")):
        logger.warning(
            'Meaning is not judged for %s, so such edits are "readable" at best%s. Say what each '
            "label means: %s.",
            quoted(unnamed[:5]) + (" and others" if len(unnamed) > 5 else ""),
            ", and change single words" if rewrites else "",
            either(
                f"--describe '{unnamed[0]}=a few words'",
                option("describe", {unnamed[0]: "a few words"}),
            ),
        )


def _rewrites(settings: Settings) -> bool:
    return settings.editor.get("type") == "rewrite"


def _default_extra_editors(settings: Settings) -> tuple[Config, ...]:
    """The masked language model that judges is in memory already, so it proposes too."""
    paths = [each["path"] for each in settings.judge_configs if each["type"] == "masked_lm"]
    negation = [{"type": "negation"}] if paths and settings.language == "en" else []
    extras = [*({"type": "masked_lm", "path": path} for path in paths[:1]), *negation]
    return tuple(each for each in extras if each["type"] != settings.editor.get("type"))


def _default_judges(settings: Settings, knows_meanings: bool) -> list[Any]:
    """Outside English, the editor's own masked language model judges."""
    if settings.judges is not None or not settings.language_model:
        return []
    language = settings.language
    knows_language = language in INSTRUCTION_LANGUAGES and (language == "en" or _rewrites(settings))
    meaning = ["instruction"] if knows_meanings and knows_language else []
    if language == "en":
        return ["masked_lm", *meaning]
    if not knows_language:
        logger.warning(
            'For "%s", only a chat judge can judge meaning, so edits are "readable" at best.',
            language,
        )
    is_masked = settings.editor.get("type") == "masked_lm"
    path = (is_masked and settings.editor.get("path")) or MULTILINGUAL_MODEL
    return [{"type": "masked_lm", "path": path}, *meaning]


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
    """Settles the kind of editor, and the searcher that goes with it."""
    editor = dict(settings.editor)
    fills_spans = settings.searcher.get("type") in ("greedy", "paper", "linear")
    if editor.get("endpoint") and (fills_spans or settings.find == "any"):
        editor.setdefault("type", "chat")
    if editor.get("path") is not None:
        editor = with_kind(editor)
    else:
        editor["type"] = editor.get("type") or _default_kind(settings)
        if editor["type"] == "masked_lm" and settings.language != "en":
            editor["path"] = MULTILINGUAL_MODEL
    resolved(Editor, editor, "editor")
    rewrites = registered(Editor, editor["type"], "editor")[0].rewrites
    searcher = {"type": "rewrite" if rewrites else "greedy", **settings.searcher}
    resolved(Searcher, searcher, "searcher")
    if editor["type"] == "rewrite" and fills_spans:
        raise MiceError(NEEDS_ITS_SEARCHER)
    if settings.find == "complete" and not (rewrites and searcher["type"] == "rewrite"):
        raise MiceError(NEEDS_REWRITES)
    if settings.language != "en" and editor["type"] in ("t5", "negation"):
        logger.warning(
            'The editor "%s" is made for English. For "%s", leave it out, or give a multilingual '
            "masked language model or a chat model.",
            editor["type"],
            settings.language,
        )
    return replace(settings, editor=editor, searcher=searcher)


def _default_kind(settings: Settings) -> str:
    """Another searcher, or a setting that only T5 has, asks for an editor that fills spans."""
    fills_spans = (
        settings.stage1
        or settings.searcher.get("type", "rewrite") != "rewrite"
        or settings.editor.keys() - parameters(Editor, "rewrite", "editor").keys()
    )
    if fills_spans:
        return "t5" if settings.language == "en" else "masked_lm"
    return "rewrite" if settings.language in LANGUAGES and settings.find != "any" else "masked_lm"
