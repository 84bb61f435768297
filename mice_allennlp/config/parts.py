"""Building the parts that settings describe, once `defaults.py` has completed them."""

from collections.abc import Sequence
from typing import Any

from allennlp.training.metrics import Metric

from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.loading import load_classifier
from mice_allennlp.common.components import Config, build, resolved
from mice_allennlp.common.errors import MiceError, quoted
from mice_allennlp.common.frozen import thawed
from mice_allennlp.config.layers import COMPONENTS
from mice_allennlp.config.settings import BASIC_METRICS, Settings
from mice_allennlp.editors import Editor
from mice_allennlp.editors.rewrite.notes import Notes
from mice_allennlp.engines.loading import shared_engine
from mice_allennlp.judges import Judge
from mice_allennlp.judges.independence import refuse_if_same
from mice_allennlp.judges.labels import label_words
from mice_allennlp.maskers import Masker
from mice_allennlp.metrics import EditMetric
from mice_allennlp.nn.devices import choose_cuda_device
from mice_allennlp.nn.instruction_model import shared_instruction_model
from mice_allennlp.nn.language_model import (
    LanguageModel,
    shared_language_model,
)
from mice_allennlp.nn.masked_language_model import shared_masked_model
from mice_allennlp.searchers import Searcher
from mice_allennlp.tasks import Task


def classifier(
    settings: Settings, loaded: Any = None, labels: Sequence[str] | None = None, timed: bool = False
) -> Classifier:
    config, timeout = thawed(settings.classifier), settings.row_timeout if timed else None
    return load_classifier(config, settings.cuda_device, loaded, labels, timeout)


def task(settings: Settings) -> Task:
    return _build(settings, "task")


def searcher(settings: Settings) -> Searcher:
    return _build(settings, "searcher")


def masker(settings: Settings, model: Classifier) -> Masker:
    built = _build(settings, "masker")
    if built.needs_gradients and not model.has_gradients:
        raise MiceError('this predictor has no gradients. Set masker.type to "occlusion".')
    return built


def editor(settings: Settings, task: Task) -> Editor:
    return _build(settings, "editor", **_for_editors(settings, task))


def _for_editors(settings: Settings, task: Task) -> dict[str, Any]:
    words = label_words(task, descriptions(settings, task))
    return {"task": task, "label_words": words, "rows_language": settings.language}


def descriptions(settings: Settings, task: Task) -> dict[str, str]:
    """Stage 1's words for the labels, and after them the user's, which count for more."""
    file = settings.editor.get("notes")
    learned = Notes.read(file).descriptions if file else {}
    if unknown := [label for label in learned if task.match(label, task.labels) is None]:
        raise MiceError(
            f"{file}: it describes {quoted(unknown)}, and the predictor's labels are "
            f"{quoted(task.labels)}. Leave it out, or match the labels in task.label_map."
        )
    return {k: v for k, v in learned.items() if k not in settings.describe} | {**settings.describe}


def language_model(settings: Settings) -> LanguageModel | None:
    path = settings.language_model
    return shared_language_model(path, choose_cuda_device(settings.cuda_device)) if path else None


def judges(settings: Settings, model: Classifier) -> dict[str, Judge]:
    """By the name under which a record holds each one's scores: its type, numbered if need be."""
    built: dict[str, Judge] = {}
    for number, config in enumerate(settings.judge_configs, 1):
        name = config["type"] if config["type"] not in built else f"{config['type']}_{number}"
        refuse_if_same(name, config.get("path"), getattr(model, "model", None))
        built[name] = _built(Judge, config, "judges", settings)
    return built


def metrics(settings: Settings) -> dict[str, EditMetric]:
    """Those that go beyond `BASIC_METRICS`, by name."""
    built, device = {}, choose_cuda_device(settings.cuda_device)
    for config in settings.metric_configs:
        metric = build(Metric, config, "metrics", cuda_device=device)
        if not isinstance(metric, EditMetric):
            raise MiceError(f'metrics: "{config["type"]}" does not score edits. Leave it out.')
        if config["type"] not in BASIC_METRICS:
            built[config["type"]] = metric
    return built


def all_but_the_editor(settings: Settings, model: Classifier) -> dict[str, Any]:
    """`Explainer`'s arguments. They can be checked before Stage 1 has made the editor."""
    reading = task(settings)
    extras = settings.extra_editor_configs
    return {
        "classifier": model,
        "task": reading,
        "judges": judges(settings, model),
        "describe": descriptions(settings, reading),
        "extra_editors": [
            _built(Editor, e, "extra_editors", settings, **_for_editors(settings, reading))
            for e in extras
        ],
        "masker": masker(settings, model),
        "searcher": searcher(settings),
        "language_model": language_model(settings),
        "metrics": metrics(settings),
        "seed": settings.seed,
        "language": settings.language,
        "rows_at_once": settings.rows_at_once,
    }


def forget_shared_models() -> None:
    shared_engine.cache_clear()
    for shared in (shared_language_model, shared_masked_model, shared_instruction_model):
        shared.cache_clear()


def _build(settings: Settings, name: str, **supplied: Any) -> Any:
    return _built(COMPONENTS[name], thawed(getattr(settings, name)), name, settings, **supplied)


def _built(base: Any, config: Config, name: str, settings: Settings, **supplied: Any) -> Any:
    typed = {**config, "type": resolved(base, config, name)["type"]}
    return build(
        base, typed, name, cuda_device=choose_cuda_device(settings.cuda_device), **supplied
    )
