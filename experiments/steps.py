"""The work behind the tables. Each step is done once, and one that was stopped resumes."""

import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from filelock import FileLock

from mice_allennlp import Explanation
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.layers import overridden
from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers import CORPORA, RowSource
from mice_allennlp.engines.devices import choose_cuda_device
from mice_allennlp.files.atomic import write_json
from mice_allennlp.metrics import Fluency
from mice_allennlp.reports.artifacts import Artifacts, Thresholds, counted_words, word_changes
from mice_allennlp.store.run_folder import RunFolder

RATING = re.compile(r"(\d+(?:\.\d+)?)/10")


class Steps:
    """Models and runs go into `out`. `results` gets a small file for each finished step."""

    def __init__(self, plan: dict, out: Path, results: Path, predictors: dict[str, str]) -> None:
        self.plan, self.out, self.results, self.given = plan, out, results, predictors
        for folder in (out, results):
            folder.mkdir(parents=True, exist_ok=True)

    def by_name(self) -> dict[str, Callable[[], dict]]:
        tasks = [*self.plan["predictors"], *self.plan["classifiers"]]
        steps = {f"{task}_accuracy": lambda task=task: self._accuracy(task) for task in tasks}
        steps |= {name: lambda name=name: self._cell(name) for name in self.plan["cells"]}
        return steps | ({"imdb_artifacts": self._artifacts} if self.plan["artifacts"] else {})

    def finish(self, name: str) -> None:
        with self._lock(name):
            if not (result := self.results / f"{name}.json").exists():
                write_json(result, self.by_name()[name]())

    def _lock(self, name: str) -> FileLock:
        """Several copies of the command can share the work, on one GPU or core each."""
        return FileLock(self.out / f"{name}.lock")

    def _trained(self, name: str, config: dict) -> str:
        archive, workspace = self.out / f"{name}.tar.gz", self.out / f"{name}_training"
        with self._lock(name):
            if not archive.exists():
                print(f"Training {name}", file=sys.stderr)
                how = "--recover" if any(workspace.glob("training_state_*")) else "--force"
                _run("allennlp", "train", self._written(name, config), "-s", workspace, how)
                shutil.copy(workspace / "metrics.json", self.out / f"{name}_metrics.json")
                (workspace / "model.tar.gz").rename(archive)
                shutil.rmtree(workspace)
        return str(archive)

    def _written(self, name: str, config: dict) -> Path:
        write_json(path := self.out / f"{name}.json", config)
        return path

    def _predictor(self, task: str) -> dict:
        """The classifier's settings."""
        if path := self.given.get(task):
            return {"path": path}
        return self.plan["classifiers"].get(task) or {
            "path": self._trained(f"predictor_{task}", self.plan["predictors"][task])
        }

    def _data(self, task: str, split: str) -> str:
        """The data set, or a file of its short texts."""
        source = self.plan["sources"][task] or CORPORA[task].official_download
        if not (longest := self.plan["longest"].get(task)):
            return source
        rows = (row for _, row in RowSource(source, task, split))
        short = [row for row in rows if len(row.get("text", row.get("article")).split()) <= longest]
        write_json(path := self.out / f"{task}_{split}_rows.json", short)
        return str(path)

    def _explained(self, name: str, cell: dict) -> list[Explanation]:
        task, editor = cell["task"], cell["base_model"]
        predictor = self._predictor(task)
        if cell["editor"]:
            reader = {"classifier": predictor, "data": self._data(task, "train")}
            config = overridden(self.plan["editors"][cell["editor"]], {"dataset_reader": reader})
            editor = self._trained(f"editor_{cell['editor']}", config)
        print(f"Editing for {name}", file=sys.stderr)
        config = self._written(name, {**cell["settings"], "classifier": predictor})
        options = ["--editor", editor, "--config", config, "-s", self.out / name]
        _run("mice_allennlp", predictor["path"], self._data(task, "test"), *options)
        return list(RunFolder(self.out / name).edits)

    def _accuracy(self, task: str) -> dict:
        rows = [row for _, row in RowSource(self.plan["sources"][task], task, "test")]
        rows = rows[: self.plan["accuracy_rows"]]
        settings = Settings(classifier=self._predictor(task))
        classifier = parts.classifier(settings)
        reading = parts.task(defaults.for_classifier(settings, classifier, list(rows[0])))
        right = []
        for row in rows:
            example = reading.example(row)
            best = int(classifier.logits([example])[0].argmax())
            right.append(example.labels[best] == reading.gold_label(row, example))
        return {"rows": len(right), "accuracy": fmean(right)}

    def _cell(self, name: str) -> dict:
        """Lists with an item for each row, so that cells can be compared row by row."""
        records = self._explained(name, self.plan["cells"][name])
        settings = self.plan["fluency"]
        fluency = Fluency(
            settings["path"], settings["context"], cuda_device=choose_cuda_device(None)
        )
        return {
            "flip_rate": [None if r.status == "skipped" else int(r.flipped) for r in records],
            "minimality": [_rounded(r.minimality) if r.flipped else None for r in records],
            "fluency": [_rounded(fluency.score(r)) for r in records[: settings["rows"]]],
        }

    def _artifacts(self) -> dict:
        records, thresholds = (
            self._explained("imdb_artifacts", self.plan["artifacts"]),
            Thresholds(max_words=0),
        )
        labels = Artifacts(records, thresholds).by_label()
        for label, found in labels.items():
            found["ratings"] = rating_counts(
                [record for record in records if record.contrast_label == label], thresholds
            )
            found["removed"], found["inserted"] = found["removed"][:10], found["inserted"][:10]
            del found["replacements"]
        return {"rows": len(records), "labels": labels}


def rating_counts(records: list[Explanation], thresholds: Thresholds) -> dict[str, list[int]]:
    """
    How often small flips remove a low rating, a high one and any other word, and how often their
    texts have one. Pooled like this, ratings can be judged where each alone is too rare.
    """
    removed, seen = Counter(), Counter()
    for record in records:
        if changes := word_changes(record, thresholds):
            removed.update(map(_kind, changes.removed))
            seen.update(map(_kind, counted_words(record.original)))
    return {kind: [removed[kind], seen[kind]] for kind in ("low", "high", "other")}


def _kind(word: str) -> str:
    """IMDB's negative reviews have at most 4 out of 10, and its positive ones at least 7."""
    score = float(match[1]) if (match := RATING.fullmatch(word)) else 5
    return "low" if score < 5 else "high" if score >= 7 else "other"


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)


def _run(module: str, *arguments: object) -> None:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode:
        sys.exit(f"This failed: {' '.join(command)}\nFix the cause, and run again to resume.")
