"""A whole run of `allennlp mice-evaluate`: edits made elsewhere, scored as ours are."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from mice_allennlp import recording
from mice_allennlp.atomic import write_json
from mice_allennlp.classifiers import Scorer
from mice_allennlp.edits import Edit
from mice_allennlp.errors import at
from mice_allennlp.experiment import Experiment
from mice_allennlp.explanation import Explanation
from mice_allennlp.runs import stage2
from mice_allennlp.runs.fingerprints import fingerprint
from mice_allennlp.runs.folder import RunFolder
from mice_allennlp.runs.pairs import Pairs
from mice_allennlp.runs.selection import select
from mice_allennlp.tasks import Example


class EvaluatingRun:
    """Making one reads all the data, and loads no model."""

    def __init__(self, experiment: Experiment, pairs: Pairs) -> None:
        self.experiment, self.pairs = experiment, pairs
        self.rows = select(pairs, experiment.settings)
        experiment.row_keys = list(pairs.inputs(next(iter(pairs)).row))
        self.inputs = [path for path in (self.rows.name, pairs.edited_path) if path]

    def run(self, folder: RunFolder, force: bool) -> None:
        experiment, task = self.experiment, self.experiment.task
        for _, (place, row) in self.rows:
            with at(place):
                task.gold_label(self.pairs.inputs(row), self.pairs.read(task, row)[0])
        _ = experiment.metrics
        settings = {
            key: experiment.settings[key] for key in ("classifier", "task", "metrics", "seed")
        }
        fields = {"original": self.pairs.original_field, "edited": self.pairs.edited_field}
        chosen = {key: experiment.settings["data"][key] for key in ("limit", "sample")}
        used = {**settings, "fields": fields, "data": chosen}
        folder.prepare(None, fingerprint(used, **{"the data": self.rows.digest}), force)
        title = f"Edits of {Path(self.rows.name).name}"
        folder.note(title=title, rows=len(self.rows), scores_pairs=True, train_overlap=None)
        write_json(folder.path / "config.json", {**settings, "data": experiment.settings["data"]})
        stage2.carry_on(folder, self.rows, self._score_all)

    def _score_all(self, jobs: stage2.Jobs) -> stage2.Results:
        task = self.experiment.task
        for index, row in jobs:
            example, edited = self.pairs.read(task, row)
            record = recording.blank_record(row, index)
            record = recording.described(record, task, self.pairs.inputs(row), example)
            if reason := record.message or recording.refusal(example.with_text(edited)):
                yield [replace(record, message=record.message or f"once edited, {reason}")]
            else:
                yield recording.or_error(partial(self._score, record, example, edited), record)

    def _score(self, record: Explanation, example: Example, edited: str) -> list[Explanation]:
        started, scorer = time.perf_counter(), Scorer(self.experiment.classifier, example)
        record = recording.predicted(record, scorer)
        fields = recording.edit_fields(Edit.between(example.text, edited), scorer)
        ranked = recording.by_probability(fields["edited_probs"])
        flipped = ranked[0] != record.original_label
        record = replace(
            record,
            status="flipped" if flipped else "not_flipped",
            contrast_label=ranked[0 if flipped else 1],
            **fields,
        )
        return [recording.finished(record, scorer, started, self.experiment.metrics)]
