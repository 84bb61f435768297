"""Building the parts that settings describe, once `defaults.py` has completed them."""

from collections.abc import Sequence
from typing import Any

from allennlp.training.metrics import Metric

from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.loading import load_classifier
from mice_allennlp.components import Config, build, registered, resolved, without_defaults
from mice_allennlp.concurrency.lazy import Lazy
from mice_allennlp.config.settings import BASIC_METRICS, Settings
from mice_allennlp.editors import Editor
from mice_allennlp.editors.rewrite.notes import Notes
from mice_allennlp.engines.devices import choose_cuda_device
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.engines.loading import runs_on_cuda
from mice_allennlp.explaining.row_search import check_judges
from mice_allennlp.judges import Judge
from mice_allennlp.judges.independence import refuse_if_same
from mice_allennlp.judges.labels import label_words
from mice_allennlp.maskers import Masker
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.metrics import EditMetric
from mice_allennlp.searchers import Searcher
from mice_allennlp.tasks import Task

ROWS_AT_ONCE = 16
_OF_EVERY_SEARCHER = ("min_probability", "alternatives", "max_calls")


def classifier(
    settings: Settings, loaded: Any = None, labels: Sequence[str] | None = None
) -> Classifier:
    config = _with_replies(settings.classifier, settings)
    return load_classifier(config, settings.cuda_device, loaded, labels, settings.row_timeout)


def task(settings: Settings) -> Task:
    return _built(Task, settings.task, "task", settings)


def searcher(settings: Settings) -> Searcher:
    return _built(Searcher, settings.searcher, "searcher", settings)


def _cause_searcher(settings: Settings) -> Searcher:
    """With what the user chose of the settings that every searcher has."""
    if settings.searcher.get("type") == "cause":
        return searcher(settings)
    chosen = without_defaults(Searcher, settings.searcher, "searcher")
    shared = {key: value for key, value in chosen.items() if key in _OF_EVERY_SEARCHER}
    return _built(Searcher, {"type": "cause", **shared}, "searcher", settings)


def masker(settings: Settings, model: Classifier) -> Masker:
    built = _built(Masker, settings.masker, "masker", settings)
    if built.needs_gradients and not model.has_gradients:
        raise MiceError('this predictor has no gradients. Set masker.type to "occlusion".')
    return built


def editor(settings: Settings, task: Task, models: LoadedModels, name: str = "editor") -> Editor:
    """`name` is its setting's."""
    words = label_words(task, descriptions(settings, task))
    supplied: Config = {"task": task, "label_words": words, "rows_language": settings.language}
    supplied["engine_slots"] = settings.rows_at_once or 1
    return _built(Editor, getattr(settings, name), name, settings, loaded_models=models, **supplied)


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


def judges(settings: Settings, model: Classifier, models: LoadedModels) -> dict[str, Judge]:
    """By the name under which a record holds each one's scores: its type, numbered if need be."""
    _refuse_own_model(settings, model)
    built: dict[str, Judge] = {}
    each = _each_built(Judge, "judges", settings.judge_configs, settings, models)
    for number, (kind, judge) in enumerate(each, 1):
        built[f"{kind}_{number}" if kind in built else kind] = judge
    check_judges(built, model)
    return built


def judge(settings: Settings, config: Config, model: Classifier) -> Judge:
    refuse_if_same(config["type"], config.get("path"), getattr(model, "model", None))
    return _built(Judge, config, "judges", settings)


def _refuse_own_model(settings: Settings, model: Classifier) -> None:
    for config in settings.judge_configs:
        refuse_if_same(config["type"], config.get("path"), getattr(model, "model", None))


def metrics(settings: Settings, models: LoadedModels) -> dict[str, EditMetric]:
    """Those that go beyond `BASIC_METRICS`, by name."""
    configs = [each for each in settings.metric_configs if each["type"] not in BASIC_METRICS]
    return dict(_each_built(Metric, "metrics", configs, settings, models))


def _each_built(
    base: Any, name: str, configs: list[Config], settings: Settings, models: LoadedModels
) -> list[Any]:
    """Each type with its part. All are tried first, so that one change to the command is enough."""
    built, usable, causes = [], [], []
    for config in configs:
        try:
            part = _built(base, config, name, settings, loaded_models=models)
            built.append((config["type"], part))
            usable.append(without_defaults(base, config, name))
        except MiceError as error:
            causes.append(error.wordings)
    if causes:
        listed = " ".join(dict.fromkeys(causes))  # Parts may share a model.
        without = "it" if len(causes) == 1 else "them"
        raise MiceError(f"{listed} To go on without {without}, pass {option(name, usable)}.")
    return built


def of_a_search(settings: Settings, model: Classifier, models: LoadedModels) -> dict[str, Any]:
    """`RowSearch`'s arguments. No model loads before a row needs it."""
    reading = task(settings)
    _refuse_own_model(settings, model)
    for config in settings.metric_configs:
        if not issubclass(registered(Metric, config["type"], "metrics")[0], EditMetric):
            raise MiceError(f'metrics: "{config["type"]}" does not score edits. Leave it out.')
    fallback = Lazy(lambda: editor(settings, reading, models, "fallback_editor"))
    return {
        "classifier": model,
        "task": reading,
        "masker": masker(settings, model),
        "searcher": searcher(settings),
        "cause_searcher": _cause_searcher(settings),
        "editor": Lazy(lambda: editor(settings, reading, models)),
        "fallback_editor": fallback if settings.fallback_editor else None,
        "judges": Lazy(lambda: judges(settings, model, models)),
        "metrics": Lazy(lambda: metrics(settings, models)),
        "describe": descriptions(settings, reading),
        "request": settings.request,
        "seed": settings.seed,
        "language": settings.language,
        "row_timeout": settings.row_timeout,
        "rows_at_once": _rows_at_once(settings),
    }


def _rows_at_once(settings: Settings) -> int:
    """
    Only waiting for a server, or for a batch on a GPU, is worth a thread. On a few cores, decoding
    replies together is no quicker, and a user's own class may keep a row's state on itself.
    """
    editor, waits = settings.editor, bool(settings.endpoints)
    if editor.get("type") == "rewrite" and not editor.get("endpoint") and settings.recipe.writes:
        device = choose_cuda_device(settings.cuda_device)
        waits = bool(settings.rows_at_once) or runs_on_cuda(str(editor.get("path")), device)
    if not waits:
        return 1
    used: list[Any] = [(Masker, settings.masker), (Editor, editor), (Searcher, settings.searcher)]
    used += [(Judge, each) for each in settings.judge_configs]
    used += [(Metric, each) for each in settings.metric_configs]
    kinds = (registered(base, resolved(base, each, "")["type"], "")[0] for base, each in used)
    are_ours = all(kind.__module__.startswith("mice_allennlp.") for kind in kinds)
    return settings.rows_at_once or (ROWS_AT_ONCE if are_ours else 1)


def _built(base: Any, given: Config | str, name: str, settings: Settings, **supplied: Any) -> Any:
    config = {"type": given} if isinstance(given, str) else given
    config = _with_replies({**config, "type": resolved(base, given, name)["type"]}, settings)
    device = choose_cuda_device(settings.cuda_device)
    return build(base, config, name, cuda_device=device, **supplied)


def _with_replies(config: Config, settings: Settings) -> Config:
    """Always ours, so that a stored config cannot name a file to write."""
    if not config.get("endpoint"):
        return config
    return {**config, "client": {**(config.get("client") or {}), "replies": settings.replies}}
