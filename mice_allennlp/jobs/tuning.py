"""Stage 1 from Python."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from mice_allennlp.config import defaults
from mice_allennlp.config.keywords import TuneKeywords, keyword_layers
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.jobs.label_learning import LabelLearning, learns_labels
from mice_allennlp.jobs.selection import python_selection
from mice_allennlp.jobs.t5_tuning import T5Tuning
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.store.run_folder import RunFolder


def tune_editor(
    predictor: Any,
    rows: Any,
    folder: str | PathLike,
    *,
    labels: Sequence[str] | None = None,
    config: str | PathLike | None = None,
    overrides: dict[str, Any] | None = None,
    **keywords: Unpack[TuneKeywords],
) -> Path:
    """
    Runs Stage 1 in `folder`, and returns the path to pass as `editor`. By default it learns what
    the labels mean. With `method="paper"`, or settings for `stage1`, it tunes a T5.

        Explainer.load(model, editor=tune_editor(model, table, "tuned", field="review"))

    # Parameters

    predictor, labels, config, overrides : as for `Explainer.load`.
    rows : a list, a DataFrame or a `datasets.Dataset`, and for a T5, with 200 texts or more.
    keywords : the flags of `allennlp mice` that concern Stage 1, such as `field` and `describe`.
    """
    layers = keyword_layers(keywords, TuneKeywords)
    settings, classifier = settings_and_classifier(predictor, labels, config, overrides, *layers)
    if "path" not in settings.classifier:  # The archive notes its predictor, and never loads it.
        settings = replace(settings, classifier={"type": "callable", "path": "in memory"})
    chosen, run = python_selection(rows, settings), RunFolder(Path(folder))
    work = Workload.checked(defaults.for_editor(settings), chosen, classifier)
    settings, classifier, task = work.settings, work.classifier, work.task
    if run.has_edits():
        raise MiceError(f"{folder}: it holds a run. Give another folder.")
    if settings.lacks_notes:
        if not learns_labels(settings, classifier, task):
            raise MiceError(
                "this predictor's labels or options speak for themselves. Skip this step."
            )
        settings = defaults.with_models(settings, classifier, task, learns_labels=True)
        with run.claimed("search", (), force=False):
            run.prepare(None, Fingerprint({}), False, list)
            LabelLearning(settings, classifier, task, chosen, chosen).run(run.notes, LoadedModels())
        return run.notes
    tuning = T5Tuning(settings, classifier, task, chosen, chosen)
    if tuning.reason_to_skip:
        raise MiceError(
            f"no editor can be tuned: {tuning.reason_to_skip}. Use the pretrained ones."
        )
    with run.claimed("search", (), force=False):
        run.prepare(tuning.fingerprint(), Fingerprint({}), False, list)
        tuning.run(run)
    return run.archive
