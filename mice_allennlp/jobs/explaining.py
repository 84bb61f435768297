"""A whole run of `allennlp mice`: the checks, Stage 1 if it is needed, then Stage 2."""

import logging
from dataclasses import dataclass, field, replace
from functools import partial

from mice_allennlp.components import Config
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers.files import is_row_file
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.explaining.row_search import RowSearch
from mice_allennlp.jobs import stage2
from mice_allennlp.jobs.editor_recheck import EditorRecheck
from mice_allennlp.jobs.label_learning import LabelLearning, learns_labels
from mice_allennlp.jobs.recheck import Recheck
from mice_allennlp.jobs.selection import Selection, file_selection, training_selection
from mice_allennlp.jobs.t5_tuning import T5Tuning
from mice_allennlp.jobs.workers import Workers
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.messages.advice import warn
from mice_allennlp.messages.errors import MiceError, at
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.text.languages import check_language

logger = logging.getLogger(__name__)

# Each of a row's records holds every label's probability twice, so its size grows as the square.
MAX_LABELS_FOR_ALL = 200


class ExplainingRun:
    """Making one reads all the data, and loads no model."""

    def __init__(self, settings: Settings, workers: Workers | None = None) -> None:
        parts.searcher(settings)  # It takes no time, so a mistake shows before any model loads.
        self.rows, self.workers = file_selection(settings), workers
        self.settings = defaults.for_editor(settings)
        self.train = _rows_of_stage1(self.settings)
        self.inputs = [rows.name for rows in (self.rows, self.train) if rows]

    def run(self, folder: RunFolder, force: bool) -> None:
        work = Workload.checked(self.settings, self.rows)
        _check_request(work)
        settings, search = _Preparation(work, self.train, folder, force).run()
        editor = EditorRecheck(folder, settings, work.task)
        cases, all_labels = work.cases, settings.contrast == "all"
        if self.workers:
            del work, search  # The workers need the memory.
            explain = partial(self.workers.explain, settings)
        else:
            explain = partial(stage2.explained, search)
        stage2.run(folder, cases, lambda left: editor.noting(explain(left)), all_labels)


def _rows_of_stage1(settings: Settings) -> Selection | None:
    """`train_data`, or else the training split of a data set, unless that is what is explained."""
    if not (settings.recipe.writes and (settings.lacks_t5 or settings.lacks_notes)):
        return None
    data = settings.data
    has_other_split = data.reader and not is_row_file(str(data.path)) and data.split != "train"
    path = settings.train_data or (data.path if has_other_split else None)
    return training_selection(replace(settings, train_data=path))


def _check_request(work: Workload) -> None:
    """What is asked must make sense for every row."""
    settings, task, is_labelled = work.settings, work.task, False
    is_aimed = settings.contrast != "second" or settings.contrast_label is not None
    for place, case in work.cases.placed() if is_aimed else ():
        is_labelled |= bool(case.gold)
        if settings.contrast_label is not None:
            with at("--contrast-label" if task.labels else f"{place}: --contrast-label"):
                task.label(settings.contrast_label, case.example)
        if settings.contrast == "all" and (count := len(case.example.labels)) > MAX_LABELS_FOR_ALL:
            raise MiceError(
                f"--contrast all: there are {count:,} labels, and its limit is "
                f"{MAX_LABELS_FOR_ALL}. Use second or gold, or name one with --contrast-label."
            )
    with at(work.rows.name):
        if settings.contrast == "gold" and not is_labelled:
            raise MiceError(
                '--contrast gold needs gold labels, and no row has a "label". '
                "Name their key with --label-field."
            )
        check_language(work.texts(), settings.language)


@dataclass
class _Preparation:
    """All that lies between the checks and Stage 2. Each way ends in its settings and search."""

    work: Workload
    train: Selection | None
    folder: RunFolder
    force: bool
    models: LoadedModels = field(default_factory=LoadedModels)

    def run(self) -> tuple[Settings, RowSearch]:
        work, edits = self.work, self.work.settings.recipe.writes
        learns = edits and learns_labels(work.settings, work.classifier, work.task)
        settings = defaults.with_models(work.settings, work.classifier, work.task, learns)
        of_stage1 = settings, work.classifier, work.task, work.rows, self.train
        if learns:
            return self._after_learning(settings, LabelLearning(*of_stage1))
        if edits and settings.lacks_t5:
            tuning = T5Tuning(*of_stage1)
            if not tuning.reason_to_skip:
                return self._after_tuning(settings, tuning)
            skipped = "Stage 1 is skipped: %s. The pretrained editors are used."
            warn(logger, skipped, tuning.reason_to_skip)
            settings = settings.with_editor(path=tuning.base_model)
        search = self._search(settings)
        self._resume(settings, settings, {})
        self._describe(settings.to_config(), None)
        return settings, search

    def _after_learning(self, given: Settings, stage1: LabelLearning) -> tuple[Settings, RowSearch]:
        notes = self.folder.notes
        settings = given.with_editor(notes=str(notes))
        self._resume(given, settings if notes.exists() else given, stage1.digests)
        if not (self.folder.has_edits() and notes.exists()):
            stage1.run(notes, self.models)
        defaults.warn_of_unnamed_labels(settings, self.work.task)
        search = self._search(settings)
        self._describe(settings.to_config(), stage1.overlap())
        return settings, search

    def _after_tuning(self, given: Settings, stage1: T5Tuning) -> tuple[Settings, RowSearch]:
        settings = given.with_editor(path=str(self.folder.archive))
        # Whatever else can fail to load does so before the tuning, which takes long.
        search = self._search(settings, with_editor=False)
        self._resume(given.with_editor(path=None), given, {}, stage1.fingerprint())
        self._describe({**settings.to_config(), "stage1": stage1.config()}, stage1.overlap())
        stage1.run(self.folder)
        return settings, search

    def _search(self, settings: Settings, with_editor: bool = True) -> RowSearch:
        search = RowSearch(**parts.of_a_search(settings, self.work.classifier, self.models))
        search.prepare(with_editor and not search.searcher.loads_its_editors)
        return search

    def _resume(
        self, given: Settings, stored: Settings, digests: Config, tuned: Fingerprint | None = None
    ) -> None:
        """What Stage 1 makes is not `given`, but the finished rows were `stored` with it."""
        config = {key: value for key, value in given.to_config().items() if key != "stage1"}
        work, editor = self.work, EditorRecheck(self.folder, stored, self.work.task)
        recheck = Recheck(self.folder, stored, work.classifier, work.task, editor.differences)
        recheck.prepare(Fingerprint(config, **work.rows.digests, **digests), self.force, tuned)

    def _describe(self, config: Config, overlap: int | None) -> None:
        facts = {"rows": len(self.work.rows), "train_overlap": overlap}
        self.work.describe(self.folder, config, "{predictor} on {data}", **facts)
