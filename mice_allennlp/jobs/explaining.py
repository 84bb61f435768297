"""A whole run of `allennlp mice`: the checks, Stage 1 if it is needed, then Stage 2."""

import gc
import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

from mice_allennlp.classifiers import Classifier
from mice_allennlp.components import Config
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.dataset_readers.files import is_row_file
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.explaining.row_search import RowSearch
from mice_allennlp.jobs import stage2
from mice_allennlp.jobs.editor_recheck import EditorRecheck
from mice_allennlp.jobs.label_learning import LabelLearning, learns_labels
from mice_allennlp.jobs.recheck import Recheck
from mice_allennlp.jobs.row_checks import checked
from mice_allennlp.jobs.selection import Selection, select, source_of
from mice_allennlp.jobs.t5_tuning import T5Tuning
from mice_allennlp.jobs.workers import Workers
from mice_allennlp.messages.advice import warn
from mice_allennlp.messages.errors import at
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.text.languages import check_language

logger = logging.getLogger(__name__)


class ExplainingRun:
    """Making one reads all the data, and loads no model."""

    def __init__(self, settings: Settings, workers: Workers | None = None) -> None:
        self.settings, self.workers = settings, workers
        parts.searcher(settings)  # It takes no time, so a mistake shows before any model loads.
        source = source_of(settings)
        self.rows = select(source, settings)
        self.settings = settings = defaults.for_editor(settings)
        has_stage1 = (settings.lacks_t5 or settings.lacks_notes) and settings.find != "cause"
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
        settings, search = self._prepare(folder, force)
        editor = EditorRecheck(folder, settings, search.task)
        if self.workers:
            del search
            gc.collect()
            work = partial(self.workers.explain, settings)
        else:
            work = partial(stage2.explained, search)
        stage2.run(
            folder, self.rows, lambda jobs: editor.noting(work(jobs)), settings.contrast == "all"
        )

    def _prepare(self, folder: RunFolder, force: bool) -> tuple[Settings, RowSearch]:
        """Everything before Stage 2."""
        classifier, models = parts.classifier(self.settings), LoadedModels()
        settings, classifier, task = checked(
            self.settings, classifier, self.rows, self.settings.request
        )
        with at(self.rows.name):
            check_language((each.text for each in self.rows.examples(task)), settings.language)
        edits = settings.find != "cause"
        learns = edits and learns_labels(settings, classifier, task)
        settings = defaults.with_models(settings, classifier, task, learns)
        noted = settings.with_editor(notes=str(folder.notes))
        stored = noted if learns and folder.notes.exists() else settings
        editor = EditorRecheck(folder, stored, task)
        recheck = Recheck(folder, stored, classifier, task, editor.differences)
        if edits and settings.lacks_t5:
            stage1 = T5Tuning(settings, classifier, task, self.rows, self.train)
            if not stage1.reason_to_skip:
                used = self._fingerprint(settings.with_editor(path=None))
                settings = settings.with_editor(path=str(folder.archive))
                # Whatever else can fail to load does so before the tuning, which takes long.
                search = _search(settings, classifier, models, with_editor=False)
                recheck.prepare(used, force, stage1.fingerprint())
                config = {**settings.to_config(), "stage1": stage1.config()}
                self._describe(folder, config, stage1.overlap())
                stage1.run(folder)
                return settings, search
            skipped = "Stage 1 is skipped: %s. The pretrained editors are used."
            warn(logger, skipped, stage1.reason_to_skip)
            settings = settings.with_editor(path=stage1.base_model)
        if not learns:
            search = _search(settings, classifier, models)
            recheck.prepare(self._fingerprint(settings), force)
            self._describe(folder, settings.to_config(), None)
            return settings, search
        learning = LabelLearning(settings, classifier, task, self.rows, self.train)
        recheck.prepare(self._fingerprint(settings, **learning.digests), force)
        if not (folder.has_edits() and folder.notes.exists()):
            learning.run(folder.notes, models)
        settings = noted
        defaults.warn_of_unnamed_labels(settings, task)
        search = _search(settings, classifier, models)
        self._describe(folder, settings.to_config(), learning.overlap())
        return settings, search

    def _fingerprint(self, settings: Settings, **digests: str) -> Fingerprint:
        config = {key: value for key, value in settings.to_config().items() if key != "stage1"}
        return Fingerprint(config, **self.rows.digests, **digests)

    def _describe(self, folder: RunFolder, config: Config, overlap: int | None) -> None:
        predictor = Path(str(config["classifier"].get("path"))).name
        title = f"{predictor} on {Path(self.rows.name).name}"
        folder.describe(config, title=title, rows=len(self.rows), train_overlap=overlap)


def _search(
    settings: Settings, classifier: Classifier, models: LoadedModels, with_editor: bool = True
) -> RowSearch:
    search = RowSearch(**parts.of_a_search(settings, classifier, models))
    search.prepare(with_editor)
    return search
