"""Stage 1 inside a run: choosing its rows, and tuning the editor with AllenNLP's trainer."""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from mice_allennlp.classifiers import Classifier
from mice_allennlp.common.advice import either, warn
from mice_allennlp.common.errors import MiceError, at
from mice_allennlp.config.frozen import thawed
from mice_allennlp.config.layers import overridden
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.engines.devices import choose_cuda_device
from mice_allennlp.engines.pretrained import load_config
from mice_allennlp.files.atomic import replacing
from mice_allennlp.files.digests import digest
from mice_allennlp.jobs import stage1_rows
from mice_allennlp.jobs.selection import Selection
from mice_allennlp.recording import refusal
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks import Example, MultipleChoiceTask, Row, Task
from mice_allennlp.training.recipe import recipe
from mice_allennlp.training.tuner import Tuner

logger = logging.getLogger(__name__)

FEWEST_ROWS = 200
_MOST_ROWS = 4000


class Stage1:
    """It cannot run if it has a `reason_to_skip`."""

    def __init__(
        self,
        settings: Settings,
        classifier: Classifier,
        task: Task,
        explained: Selection,
        train: Selection | None,
    ) -> None:
        self.settings, self.classifier, self.task = settings, classifier, task
        self.explained, self._given = explained, thawed(settings.stage1)
        if "distributed" in self._given:
            raise MiceError(
                "stage1.distributed: tune the editor with `allennlp train`, and pass --editor."
            )
        self.base_model = self._given.get("model", {}).get(
            "model_name", recipe()["model"]["model_name"]
        )
        self._gold = self._given.get("dataset_reader", {}).get("labels") == "gold"
        self.reason_to_skip = _reason_to_skip(classifier, task)
        self.rows: list[Row] = []
        if self.reason_to_skip:
            return
        most = max(_MOST_ROWS, 2 * (self._given.get("dataset_reader", {}).get("max_texts") or 0))
        self.rows = stage1_rows.drawn(
            self._usable, explained, train, seed=settings.seed, fewest=FEWEST_ROWS, most=most
        )
        if len(self.rows) < FEWEST_ROWS:
            self.reason_to_skip = (
                f"{(train or explained).name} has {len(self.rows)} rows of text, and tuning needs "
                f"about {FEWEST_ROWS}{either(', which --train-data can give', '')}"
            )

    def _usable(self, source: Iterable[PlacedRow]) -> Iterator[Row]:
        """Each row as the predictor's inputs alone, so that no other key counts as a change."""
        task = self.task
        for place, row in source:
            with at(place):
                example = task.example(row)
                label = {"label": task.gold_label(row, example)} if self._gold else {}
            if not refusal(example):
                self._key = example.key
                yield {**example.inputs, **label}

    def _example(self, row: Row) -> Example:
        task = self.task
        inputs = {key: row[key] for key in task.keys}
        options_key = task.options_key if isinstance(task, MultipleChoiceTask) else None
        return Example(inputs, self._key, self._key, task.labels, options_key)

    def config(self) -> dict[str, Any]:
        """What `allennlp train` would take, but for the place of the rows."""
        settings = self.settings.to_config()
        prompts = (self.task.prompt(self._example(row), None) for row in self.rows)
        reader = {
            "classifier": settings["classifier"],
            "task": {**settings["task"], "field": self._key, "columns": None, "label_field": None},
            "seed": settings["seed"],
        }
        if not self.classifier.has_gradients or settings["masker"]["type"] == "occlusion":
            reader["masker"] = {"type": "occlusion", "max_calls": 16}
        default = recipe(fmean(len(" ".join(prompt).split()) for prompt in prompts))
        default["dataset_reader"].update(reader)
        return overridden(default, self._given)

    def fingerprint(self) -> Fingerprint:
        # A hub model counts by the revision that was downloaded, so fetch it first.
        load_config(self.base_model, "editor's base model")
        return Fingerprint({"stage1": self.config()}, **{"Stage 1's rows": digest(self.rows)})

    def overlap(self) -> int:
        return stage1_rows.overlap({row[self._key] for row in self.rows}, self.explained, self.task)

    def run(self, folder: RunFolder) -> None:
        archive, workspace = folder.editor / "model.tar.gz", folder.editor_workspace
        if archive.exists():
            logger.warning("Stage 1 is done already: using %s", archive)
        else:
            workspace.mkdir(parents=True, exist_ok=True)
            with replacing(workspace / "rows.jsonl") as partial:
                partial.write_text("".join(json.dumps(row) + "\n" for row in self.rows), "ascii")
            config = self.config()
            config["dataset_reader"]["data"] = str(workspace / "rows.jsonl")
            tuner = Tuner(
                config, workspace, self.classifier, choose_cuda_device(self.settings.cuda_device)
            )
            minutes = max(1, round(tuner.estimate() / 60))
            warn(
                logger,
                "Stage 1: tuning an editor on %s rows takes about %d minute%s%s.%s",
                f"{len(self.rows):,}",
                minutes,
                "" if minutes == 1 else "s",
                ", less what was done before" if tuner.resumes else "",
                either(
                    " To skip it, pass --editor with an earlier run's editor/model.tar.gz, or "
                    f"--editor {self.base_model}.",
                    "",
                ),
            )
            tuner.run(archive)
        if workspace.exists():
            shutil.rmtree(workspace)


def _reason_to_skip(classifier: Classifier, task: Task) -> str | None:
    if task.multi_label:
        return "it tunes toward one label for each text, and this model gives several"
    if classifier.may_abstain:
        return "ranking its texts would take tens of thousands of requests"
    return None if classifier.has_probabilities else "bare labels cannot rank a text's words"
