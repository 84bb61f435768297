"""A whole run of `allennlp mice`: the checks, Stage 1 if it is needed, then Stage 2."""

import gc
from dataclasses import replace
from functools import partial
from pathlib import Path

from mice_allennlp.atomic import write_json
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.dataset_readers.files import is_row_file
from mice_allennlp.editors import Editor
from mice_allennlp.experiment import Experiment
from mice_allennlp.explainer import Explainer, records_for_run
from mice_allennlp.runs import stage2
from mice_allennlp.runs.checks import check_rows
from mice_allennlp.runs.fingerprints import Fingerprint, digest, fingerprint
from mice_allennlp.runs.folder import RunFolder
from mice_allennlp.runs.selection import Selection, select, source_of
from mice_allennlp.runs.stage1 import Stage1
from mice_allennlp.runs.workers import Workers
from mice_allennlp.settings import resolved


class ExplainingRun:
    """Making one reads all the data, and loads no model."""

    def __init__(self, experiment: Experiment, workers: Workers | None = None) -> None:
        self.experiment, self.workers = experiment, workers
        settings = experiment.settings
        source = source_of(settings)
        self.rows = select(source, settings)
        experiment.row_keys = self.rows.first_keys
        self.train = None if experiment.has_editor else self._train_rows(source)
        self.inputs = [rows.name for rows in (self.rows, self.train) if rows]

    def _train_rows(self, source: RowSource) -> Selection | None:
        path = self.experiment.settings["train_data"]
        is_corpus = source.reader and not (source.path and is_row_file(source.path))
        if path is None and not (is_corpus and source.split != "train"):
            return None
        train = replace(source, path=path or source.path, split="train")
        return Selection(train, str(train.path or train.reader))

    def run(self, folder: RunFolder, force: bool) -> None:
        experiment, settings = self.experiment, self.experiment.settings
        check_rows(experiment, self.rows)
        # Whatever can fail to load does so now, and not after Stage 1.
        _ = experiment.masker, experiment.language_model, experiment.metrics
        stage1 = None if experiment.has_editor else Stage1(experiment, self.rows, self.train)
        if stage1 and stage1.rows:
            stage1.fetch_base_model()
            tuning = stage1.fingerprint()
            settings["editor"] = resolved(Editor, {**settings["editor"], "path": None}, "editor")
            folder.prepare(tuning, self._fingerprint(tuning), force)
            settings["editor"]["path"] = str(folder.editor / "model.tar.gz")
            self._describe(folder, stage1.overlap(), {**settings, "stage1": stage1.config()})
            stage1.run(folder)
        else:
            if stage1:
                settings["editor"]["path"] = stage1.base_model
            _ = experiment.editor
            folder.prepare(None, self._fingerprint(None), force)
            self._describe(folder, None, settings)
        stage2.carry_on(folder, self.rows, self._explain, settings["contrast"] == "all")

    def _fingerprint(self, tuning: Fingerprint | None) -> Fingerprint:
        settings = self.experiment.settings
        left_out = ("data", "train_data", "stage1", "cuda_device")
        used = {key: value for key, value in settings.items() if key not in left_out}
        used["data"] = {key: settings["data"][key] for key in ("limit", "sample")}
        tuned = {"the tuned editor": digest(tuning)} if tuning else {}
        return fingerprint(used, **{"the data": self.rows.digest}, **tuned)

    def _describe(self, folder: RunFolder, overlap: int | None, settings: dict) -> None:
        predictor = Path(str(settings["classifier"].get("path"))).name
        title = f"{predictor} on {Path(self.rows.name).name}"
        folder.note(title=title, rows=len(self.rows), train_overlap=overlap)
        write_json(folder.path / "config.json", settings)

    def _explain(self, jobs: stage2.Jobs) -> stage2.Results:
        if self.workers is None:
            explain = partial(records_for_run, Explainer(self.experiment))
            yield from (explain(index, row) for index, row in jobs)
        else:
            self.experiment.unload()
            gc.collect()
            yield from self.workers.explain(self.experiment.settings, jobs)
