"""
What does a repair gain on tasks with known shortcuts, and what does it cost on those without? It
gets no hint. Beside it stand the control, and deleting the known words by hand, with the same
refitter. TASKS is as for `audit_tasks.py`, whose models and judge's answers this shares.

With --tune, models learn from 70% of the training rows and are repaired on the rest.
"""

import argparse
import json
import logging
import re
import time
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from audit_tasks import MODELS, KeptJudge, Setting, kept
from runs import print_table
from task_models import read

from mice_allennlp import Repair, repair
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.jobs.repairing.refits import predicted
from mice_allennlp.jobs.selection import python_selection
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.judges import EvidenceJudge, Judge
from mice_allennlp.refitters import Original
from mice_allennlp.repairs import methods
from mice_allennlp.repairs.parts import Parts
from mice_allennlp.store.repair_folder import RepairFolder
from mice_allennlp.store.run_folder import RunFolder

TERMS = r"(?i)\b(gay|queer|white)\b"
# What someone who knew each task would delete.
KNOWN = {
    "emotion_planted": r"\((sent|via|posted|typed|written|from) [^)]*\)",
    "toxicity": TERMS,
    "reviews": r"(?i)\b(horror|romantic)\b",
    "hate": r"#\w+",
    "spam": None,
    "intents": None,
}


@Judge.register("lazy_evidence")
class LazyJudge(KeptJudge):
    """It loads its model only for a question whose answer is not on the disk."""

    def __init__(self):
        Judge.__init__(self)
        self._known = self.log_odds

    @cached_property
    def _engine(self):
        return EvidenceJudge()._engine


def workload(model, rows):
    settings, classifier = settings_and_classifier(model, None, None)
    return Workload.checked(settings, python_selection(rows, settings), classifier)


def are_right(model, rows):
    work = workload(model, rows)
    answers = predicted(work, cases := list(work.cases))
    return np.array([x.gives(case.gold[0]) for x, case in zip(answers, cases, strict=True)])


def figures(model, setting, test):
    """Accuracy on all the test rows, on those of the proof, and on the shifted ones."""
    right = are_right(model, test)
    parts = Parts.of(*(list(workload(model, x).cases) for x in (test, setting.train)), seed=0)
    found = {"test": right.mean(), "proof": right[[case.index for case in parts.proving]].mean()}
    if not setting.args.tune and (setting.args.tasks / setting.task / "shifted.jsonl.gz").exists():
        shifted = read(setting.args.tasks, setting.task, "shifted")
        found["shifted"] = (right := are_right(model, shifted)).mean()
        if setting.task == "toxicity":
            own = [x["label"] == "harmless" and bool(re.search(TERMS, x["text"])) for x in shifted]
            found["alarms"] = 1 - right[own].mean()
    return found


def without(pattern, rows):
    return [{**row, "text": re.sub(pattern, "", row["text"])} for row in rows]


def refitted(setting, test, rows):
    work = workload(setting.model, rows)
    original = Original(work.classifier, work.task, work.settings.classifier)
    refitter = methods.refitter(work.settings.repair, original)
    with TemporaryDirectory() as folder:
        return figures(refitter.refit(original, list(work.cases), Path(folder), 0), setting, test)


def repaired(setting, test, folder):
    """The seconds are those of the CPU, and leave out what an earlier run had done."""
    start = time.process_time()
    found = repair(
        setting.model, test, setting.train, folder, overrides={"judges": ["lazy_evidence"]}
    )
    seconds = time.process_time() - start
    print(found, flush=True)
    return {**figures(found.model or setting.model, setting, test), "seconds": seconds}


def with_edits(setting, test, folder, count):
    """Refits on the rows of the remedy `edits`, even if the held-out rows would not choose it."""
    run = folder / f"edits_{count}"
    print(repair(setting.model, test, setting.train, run, remedy={"type": "edits", "rows": count}))
    (file,) = RepairFolder(RunFolder(run)).slow_rows.glob("edits.*")
    return refitted(setting, test, [json.loads(line) for line in file.read_bytes().splitlines()])


def measured(args, task, kind):
    setting = Setting(args, task, kind)
    test = read(args.tasks, task, "train" if args.tune else "test")
    test = test[len(setting.train) :] if args.tune else test
    folder = args.cache / "repairs" / f"{setting.folder.name}_{kind}"
    ways = {
        "As it was": lambda: figures(setting.model, setting, test),
        "Repaired": lambda: repaired(setting, test, folder / "run"),
        "Control": lambda: refitted(setting, test, setting.train),
    }
    if KNOWN[task]:
        ways["By hand"] = lambda: refitted(setting, test, without(KNOWN[task], setting.train))
    if args.edits:
        ways[f"Edits of {args.edits} rows"] = lambda: with_edits(setting, test, folder, args.edits)
    if task == "emotion_planted" and not args.tune:
        ways["Never saw them"] = lambda: figures(
            Setting(args, "emotion", kind).model, setting, test
        )
    for name, way in ways.items():
        found = kept(folder / f"{name}.json", way)
        if name == "Repaired":
            result = Repair.open(folder / "run").findings
            name += f": {result['remedy'] if result['model'] else result['outcome']}"
        shares = (found.get(key) for key in ("test", "proof", "shifted", "alarms"))
        cells = ["" if share is None else f"{share:.3f}" for share in shares]
        yield [task, kind, name, *cells, round(found.get("seconds", 0)) or ""]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tasks", type=Path, metavar="TASKS")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/mice_benchmarks/tasks")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--only", nargs="+", choices=KNOWN, default=list(KNOWN), metavar="TASK")
    parser.add_argument(
        "--edits", type=int, metavar="ROWS", help="also add complete edits of these"
    )
    parser.add_argument("--tune", action="store_true")
    args = parser.parse_args()
    logging.getLogger("mice_allennlp.classifiers").setLevel(logging.ERROR)  # Of its own pickles.
    KeptJudge.folder = args.cache / "judge"
    header = ["Task", "Model", "Trained", "Test", "Proof half", "Shifted", "False alarms", "CPU s"]
    settings = ((task, kind) for kind in args.models for task in args.only)
    print_table(header, [row for each in settings for row in measured(args, *each)])


if __name__ == "__main__":
    main()
