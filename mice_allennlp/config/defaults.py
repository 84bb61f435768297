"""The defaults that depend on the classifier, the language or the editor."""

import logging
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.loading import task_config
from mice_allennlp.components import Config, parameters, registered, resolved
from mice_allennlp.config import parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.editors import Editor
from mice_allennlp.editors.loading import with_kind
from mice_allennlp.editors.rewrite.prompts import LANGUAGES
from mice_allennlp.engines.masked_language_model import MULTILINGUAL_MODEL
from mice_allennlp.explaining.recipes import RECIPES
from mice_allennlp.judges import Judge
from mice_allennlp.judges.independence import OwnModel, refuse_if_same
from mice_allennlp.judges.instruction import INSTRUCTION_LANGUAGES
from mice_allennlp.judges.labels import label_words
from mice_allennlp.messages.advice import either, option, warn
from mice_allennlp.messages.errors import quoted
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
        task=task_config(settings.task, model, row_keys),
        masker={**masker, **settings.masker},
    )


def with_models(
    settings: Settings, model: Classifier, task: Task, learns_labels: bool = False
) -> Settings:
    """Settles the language model, the judges and the editor to fall back on. It loads none."""
    words = label_words(task, parts.descriptions(settings, task))
    if settings.judges is None:
        knows_meanings = learns_labels or len(words) > 1 or not task.labels
        judges = [*_default_judges(settings, task, knows_meanings), "harm"]
        settings = replace(settings, judges=tuple(x for x in judges if _is_independent(x, model)))
    if settings.fallback_editor == {}:
        settings = replace(settings, fallback_editor=_default_fallback(settings))
    if not learns_labels and settings.recipe.writes:
        warn_of_unnamed_labels(settings, task)
    return settings


def warn_of_unnamed_labels(settings: Settings, task: Task) -> None:
    words = label_words(task, parts.descriptions(settings, task))
    unnamed, rewrites = [x for x in task.labels if x not in words], _rewrites(settings)
    if unnamed and (rewrites or (settings.judges and settings.language == "en")):
        warn(
            logger,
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


def _default_fallback(settings: Settings) -> Config | None:
    if not _rewrites(settings):
        return None
    path = {} if settings.language == "en" else {"path": MULTILINGUAL_MODEL}
    return {"type": "masked_lm", **path}


def _default_judges(settings: Settings, task: Task, knows_meanings: bool) -> list[Any]:
    """Outside English, the editor's own masked language model judges."""
    language = settings.language
    knows_language = language in INSTRUCTION_LANGUAGES and (language == "en" or _rewrites(settings))
    # A zero-shot classifier reads one English text, and no relation between two.
    kind = "entailment" if language == "en" and len(task.text_keys) == 1 else "instruction"
    meaning = [kind] if knows_meanings and knows_language else []
    if language == "en":
        return ["reading", *meaning]
    if not knows_language:
        logger.warning(
            'For "%s", only a chat judge can judge meaning, so edits are "readable" at best.',
            language,
        )
    is_masked = settings.editor.get("type") == "masked_lm"
    path = (is_masked and settings.editor.get("path")) or MULTILINGUAL_MODEL
    return [{"type": "masked_lm", "path": path}, *meaning]


def _is_independent(judge: Any, model: Classifier) -> bool:
    config = resolved(Judge, judge, "judges")
    try:
        refuse_if_same(config["type"], config.get("path"), getattr(model, "model", None))
    except OwnModel as error:
        logger.warning("Verdicts go without a default judge. %s", error)
        return False
    return True


def for_editor(settings: Settings) -> Settings:
    """Settles the kind of editor, and the searcher that goes with it."""
    editor = dict(settings.editor)
    if settings.searcher.get("type") == "cause":
        settings = replace(settings, find="cause")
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
    settings.recipe.check(rewrites, searcher["type"] == "rewrite")
    if settings.language != "en" and editor["type"] == "t5":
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
        or settings.searcher.get("type", "rewrite") not in ("rewrite", "cause")
        or settings.editor.keys() - parameters(Editor, "rewrite", "editor").keys()
    )
    if fills_spans:
        return "t5" if settings.language == "en" else "masked_lm"
    return (
        "rewrite"
        if settings.language in LANGUAGES and settings.recipe != RECIPES["any"]
        else "masked_lm"
    )
