"""Stage 1 from Python."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.self_check import checked_on_rows
from mice_allennlp.common.errors import MiceError
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.keywords import TuneKeywords, keyword_layers
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.dataset_readers.sampling import chosen_rows
from mice_allennlp.jobs.label_learning import LabelLearning, learns_labels
from mice_allennlp.jobs.row_checks import check_rows
from mice_allennlp.jobs.selection import Selection
from mice_allennlp.jobs.stage1 import Stage1
from mice_allennlp.request import Request
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks import Task
from mice_allennlp.tasks.python_rows import as_row, as_rows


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
    field = settings.task.get("field") or "text"
    placed = [
        PlacedRow(f"row {i}", dict(as_row(row, field))) for i, row in enumerate(as_rows(rows))
    ]
    taken = chosen_rows(len(placed), keywords.get("limit"), keywords.get("sample"), settings.seed)
    chosen = Selection([placed[i] for i in sorted(taken)], "rows")
    settings = defaults.for_classifier(settings, classifier, chosen.first_keys)
    task, run = parts.task(settings), RunFolder(Path(folder))
    check_rows(chosen, task, Request())
    classifier = checked_on_rows(classifier, (task.example(row) for _, row in placed))
    settings = defaults.for_editor(settings)
    if run.has_edits():
        raise MiceError(f"{folder}: it holds a run. Give another folder.")
    if settings.lacks_notes:
        return _learned(settings, classifier, task, chosen, run)
    stage1 = Stage1(settings, classifier, task, chosen, chosen)
    if stage1.reason_to_skip:
        raise MiceError(
            f"no editor can be tuned: {stage1.reason_to_skip}. Use the pretrained ones."
        )
    with run.claimed("search", (), force=False):
        run.prepare(stage1.fingerprint(), Fingerprint({}), False, list)
        stage1.run(run)
    return run.editor / "model.tar.gz"


def _learned(
    settings: Settings, classifier: Classifier, task: Task, rows: Selection, run: RunFolder
) -> Path:
    if not learns_labels(settings, classifier, task):
        raise MiceError("this predictor's labels or options speak for themselves. Skip this step.")
    with run.claimed("search", (), force=False):
        run.prepare(None, Fingerprint({}), False, list)
        LabelLearning(settings, classifier, task, rows, rows).run(run.notes)
    return run.notes
