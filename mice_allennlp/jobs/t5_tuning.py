"""Stage 1 of a T5 editor: tuning it with AllenNLP's trainer."""

import json
import logging
import shutil
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from mice_allennlp.config.layers import overridden
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.engines.devices import choose_cuda_device
from mice_allennlp.engines.pretrained import load_config
from mice_allennlp.files.atomic import replacing
from mice_allennlp.files.digests import digest
from mice_allennlp.jobs.stage1 import Stage1
from mice_allennlp.messages.advice import either, warn
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.training.recipe import recipe
from mice_allennlp.training.tuner import Tuner

logger = logging.getLogger(__name__)

_FEWEST_ROWS, _MOST_ROWS = 200, 4000


@dataclass
class T5Tuning(Stage1):
    """It cannot run if it has a `reason_to_skip`."""

    def __post_init__(self) -> None:
        model = recipe()["model"] | self.settings.stage1.get("model", {})
        self.base_model = model["model_name"]
        if "distributed" in self.settings.stage1:
            raise MiceError(
                "stage1.distributed: tune the editor with `allennlp train`, and pass --editor."
            )
        self.reason_to_skip = self._unfit_predictor() or self._too_few_rows()

    def _unfit_predictor(self) -> str | None:
        if self.task.multi_label:
            return "it tunes toward one label for each text, and this model gives several"
        if self.classifier.may_abstain:
            return "ranking its texts would take tens of thousands of requests"
        if not self.classifier.has_probabilities:
            return "bare labels cannot rank a text's words"
        return None

    def _too_few_rows(self) -> str | None:
        """Draws the rows."""
        reader = self.settings.stage1.get("dataset_reader", {})
        gold = reader.get("labels") == "gold"
        self.draw(_FEWEST_ROWS, max(_MOST_ROWS, 2 * (reader.get("max_texts") or 0)), gold)
        # The predictor's inputs alone, so that no other key counts as a change.
        self.rows = [
            {**example.all_inputs, **({"label": label} if gold else {})}
            for example, label in zip(self.examples, self.gold, strict=True)
        ]
        if len(self.rows) >= _FEWEST_ROWS:
            return None
        return (
            f"{(self.train or self.explained).name} has {len(self.rows)} rows of text, and tuning "
            f"needs about {_FEWEST_ROWS}{either(', which --train-data can give', '')}"
        )

    def config(self) -> dict[str, Any]:
        """What `allennlp train` would take, but for the place of the rows."""
        settings, field = self.settings.to_config(), self.examples[0].key
        prompts = (self.task.prompt(example, None) for example in self.examples)
        reader = {
            "classifier": settings["classifier"],
            "task": {**settings["task"], "field": field, "columns": None, "label_field": None},
            "seed": settings["seed"],
        }
        if not self.classifier.has_gradients or settings["masker"]["type"] == "occlusion":
            reader["masker"] = {"type": "occlusion", "max_calls": 16}
        default = recipe(fmean(len(" ".join(prompt).split()) for prompt in prompts))
        default["dataset_reader"].update(reader)
        return overridden(default, self.settings.stage1)

    def fingerprint(self) -> Fingerprint:
        # A hub model counts by the revision that was downloaded, so fetch it first.
        load_config(self.base_model, "editor's base model")
        return Fingerprint({"stage1": self.config()}, **{"Stage 1's rows": digest(self.rows)})

    def run(self, folder: RunFolder) -> None:
        if folder.archive.exists():
            logger.warning("Stage 1 is done already: using %s", folder.archive)
        else:
            self._tune(folder)
        if folder.workspace.exists():
            shutil.rmtree(folder.workspace)

    def _tune(self, folder: RunFolder) -> None:
        folder.workspace.mkdir(parents=True, exist_ok=True)
        config, rows = self.config(), folder.workspace / "rows.jsonl"
        with replacing(rows) as partial:
            partial.write_text("".join(json.dumps(row) + "\n" for row in self.rows), "ascii")
        config["dataset_reader"]["data"] = str(rows)
        device = choose_cuda_device(self.settings.cuda_device)
        tuner = Tuner(config, folder.workspace, self.classifier, device)
        minutes = max(1, round(tuner.estimate() / 60))
        wait = f"{minutes} minute{'s' * (minutes > 1)}"
        wait += ", less what was done before" * tuner.resumes
        skip = either(
            " To skip it, pass --editor with an earlier run's editor/model.tar.gz, or "
            f"--editor {self.base_model}.",
            "",
        )
        said = "Stage 1: tuning an editor on %s rows takes about %s.%s"
        warn(logger, said, f"{len(self.rows):,}", wait, skip)
        tuner.run(folder.archive)
