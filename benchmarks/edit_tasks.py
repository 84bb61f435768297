"""
The default edits on every task of `MICE_SHARED` and on Newsgroups, against linear models and, for
the reviews, DistilBERT. It writes a run folder for each, for `quality.py`, and it goes on where it
was stopped.
"""

import argparse
import gc
import os
import shutil
from pathlib import Path
from random import Random

from runs import DISTILBERT
from task_models import HELD_OUT, TUNING, linear, read

from mice_allennlp import Explainer, tune_editor
from mice_allennlp.dataset_readers.newsgroups import NewsgroupsReader

TASKS = (*TUNING, *HELD_OUT, "newsgroups")
DATA = Path(os.environ.get("MICE_SHARED", "../shared")) / "data"
MODELS = Path("~/.cache/mice_benchmarks/tasks/models").expanduser()


def rows(task, split):
    if task != "newsgroups":
        return read(DATA / "tasks", task, split)
    found = [r for _, r in NewsgroupsReader.rows(str(DATA / "20news-bydate-sample.tar.gz"), split)]
    Random(0).shuffle(found)
    return found


def model_and_rows(task, is_tuning):
    """For tuning, the model is trained without the last fifth of the training rows."""
    train, folder = rows(task, "train"), MODELS / (task + "__edits" * is_tuning)
    cut = 4 * len(train) // 5
    train, test = (train[:cut], train[cut:]) if is_tuning else (train, rows(task, "test"))
    folder.mkdir(parents=True, exist_ok=True)
    return linear(train, folder), train, test


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--rows", type=int, default=15)
    parser.add_argument("--first", type=int, default=0, help="the rows to pass over")
    parser.add_argument("--words", type=int, default=10**6, help="the most in a row")
    parser.add_argument("--find")
    parser.add_argument("--tuning", action="store_true", help="explain training rows")
    args = parser.parse_args()
    for task in args.tasks:
        if (folder := args.folder / task).exists():
            continue
        model, train, test = model_and_rows(task, args.tuning)
        model = DISTILBERT if task == "reviews" else model
        stage1 = args.folder / ".stage1" / task
        notes = next(stage1.rglob("labels.json"), None) or tune_editor(model, train, stage1)
        short = [row for row in test if len(row["text"].split()) <= args.words]
        explainer = Explainer.load(model, notes, find=args.find)
        explainer.explain_many(short[args.first :][: args.rows]).save(folder)
        shutil.copytree(notes.parent, folder / "editor")
        del explainer
        gc.collect()


if __name__ == "__main__":
    main()
