"""A whole run of `allennlp mice`: the checks, Stage 1 if it is needed, then Stage 2."""

import gc
import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from mice_allennlp.classifiers.self_check import checked_on_rows
from mice_allennlp.common.components import Config
from mice_allennlp.common.errors import MiceError, at
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.dataset_readers.files import is_row_file
from mice_allennlp.editors import RewriteEditor
from mice_allennlp.explainer import Explainer
from mice_allennlp.jobs import stage2
from mice_allennlp.jobs.folder import RunFolder
from mice_allennlp.jobs.label_learning import LabelLearning, learns_labels, with_notes
from mice_allennlp.jobs.resuming.fingerprints import Fingerprint
from mice_allennlp.jobs.resuming.recheck import changed_scores
from mice_allennlp.jobs.row_checks import check_rows
from mice_allennlp.jobs.selection import Selection, select, source_of
from mice_allennlp.jobs.stage1 import Stage1
from mice_allennlp.jobs.workers import Workers
from mice_allennlp.text.languages import check_language

logger = logging.getLogger(__name__)


class ExplainingRun:
    """Making one reads all the data, and loads no model."""

    def __init__(self, settings: Settings, workers: Workers | None = None) -> None:
        self.settings, self.workers = settings, workers
        parts.searcher(settings)  # It takes no time, so a mistake shows before any model loads.
        if workers and settings.endpoints:
            raise MiceError(
                "workers would each have a cap and a cache of their own for the endpoint. Leave "
                "them out, and raise its client.concurrency."
            )
        source = source_of(settings)
        self.rows = select(source, settings)
        self.settings = settings = defaults.for_editor(settings)
        has_stage1 = settings.lacks_t5 or settings.lacks_notes
        self.train = self._train_rows(source) if has_stage1 else None
        self.inputs = [rows.name for rows in (self.rows, self.train) if rows]

    def _train_rows(self, source: RowSource) -> Selection | None:
        path = self.settings.train_data
        is_corpus = source.reader and not (source.path and is_row_file(source.path))
        if path is None and not (is_corpus and source.split != "train"):
            return None
        train = replace(source, path=path or source.path, split="train")
        return Selection(train, str(train.path or train.reader))

    def run(self, folder: RunFolder, force: bool) -> None:
        settings, built = self._prepare(folder, force)
        if self.workers:
            built.clear()
            parts.forget_shared_models()
            gc.collect()
            work = partial(self.workers.explain, settings)
        else:
            work = partial(_explain, settings, built)
        stage2.run(folder, self.rows, work, settings.contrast == "all")

    def _prepare(self, folder: RunFolder, force: bool) -> tuple[Settings, dict[str, Any]]:
        """Everything before Stage 2. Whatever can fail to load does so before Stage 1."""
        classifier = parts.classifier(self.settings, timed=True)
        settings = defaults.for_classifier(self.settings, classifier, self.rows.first_keys)
        task = parts.task(settings)
        check_rows(self.rows, task, settings.request)
        with at(self.rows.name):
            check_language((task.example(row).text for _, (_, row) in self.rows), settings.language)
        examples = (task.example(row) for _, (_, row) in self.rows)
        classifier = checked_on_rows(classifier, examples, settings.row_timeout)
        learns = learns_labels(settings, classifier, task)
        settings = defaults.with_models(settings, classifier, task, learns)
        built = parts.all_but_the_editor(settings, classifier)
        rescored = partial(changed_scores, folder, classifier, task)

        if learns:
            learning = LabelLearning(settings, classifier, task, self.rows, self.train)
            editor = cast(RewriteEditor, parts.editor(settings, task))
            folder.prepare(None, self._fingerprint(settings, **learning.digests), force, rescored)
            if not (folder.has_edits() and folder.notes.exists()):
                learning.run(editor, folder.notes)
            settings = with_notes(settings, folder.notes)
            defaults.warn_of_unnamed_labels(settings, task)
            self._describe(folder, settings.to_config(), learning.overlap())
            return settings, parts.all_but_the_editor(settings, classifier)
        if settings.lacks_t5:
            stage1 = Stage1(settings, classifier, task, self.rows, self.train)
            if not stage1.reason_to_skip:
                used = self._fingerprint(_with_editor(settings, None))
                folder.prepare(stage1.fingerprint(), used, force, rescored)
                settings = _with_editor(settings, str(folder.editor / "model.tar.gz"))
                config = {**settings.to_config(), "stage1": stage1.config()}
                self._describe(folder, config, stage1.overlap())
                stage1.run(folder)
                return settings, built
            skipped = "Stage 1 is skipped: %s. The pretrained editors are used."
            logger.warning(skipped, stage1.reason_to_skip)
            settings = _with_editor(settings, stage1.base_model)
        built["editor"] = parts.editor(settings, task)
        folder.prepare(None, self._fingerprint(settings), force, rescored)
        self._describe(folder, settings.to_config(), None)
        return settings, built

    def _fingerprint(self, settings: Settings, **digests: str) -> Fingerprint:
        config = {key: value for key, value in settings.to_config().items() if key != "stage1"}
        return Fingerprint(config, **self.rows.digests, **digests)

    def _describe(self, folder: RunFolder, config: Config, overlap: int | None) -> None:
        predictor = Path(str(config["classifier"].get("path"))).name
        title = f"{predictor} on {Path(self.rows.name).name}"
        folder.describe(config, title=title, rows=len(self.rows), train_overlap=overlap)


def _with_editor(settings: Settings, path: str | None) -> Settings:
    return replace(settings, editor={**settings.editor, "path": path})


def _explain(settings: Settings, built: dict[str, Any], jobs: stage2.Jobs) -> stage2.Results:
    if "editor" not in built:
        built = {**built, "editor": parts.editor(settings, built["task"])}
    yield from stage2.explained(Explainer(**built), settings.request, jobs, settings.row_timeout)
