"""
The default judges' agreement with ratings, by four-fold cross-validation. With `--fit`, their
weights are then fitted on all the ratings, and written into the package.

The ratings are model-labelled. `task_ratings.jsonl` has candidates of our own search, as patches
on training rows of the tuning tasks, which it knows by their digests; and model-written edits for
34 made-up tasks. The judge of reading also learns from `ratings.jsonl`, less Newsgroups.
"""

import argparse
import json
import pickle
from pathlib import Path

import numpy as np
from edit_tasks import DATA, TUNING, rows
from masked_judge import our_items
from runs import print_table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mice_allennlp import Change, Edit, Span
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.files.digests import digest
from mice_allennlp.judges import Aim, EntailmentJudge, ReadingJudge
from mice_allennlp.judges.zero_shot.base import WEIGHTS

PENALTY = {"reads": 0.0007, "meaning": 1.0}


def task_items() -> list[dict]:
    texts = {digest(row["text"]): row["text"] for task in TUNING for row in rows(task, "train")}
    items = []
    for line in Path(__file__).with_name("task_ratings.jsonl").read_text("utf-8").splitlines():
        item = json.loads(line)
        before = item.get("before") or Span(*item["span"]).of(texts[item["row"]])
        items.append({**item, "edit": Edit(before, tuple(Change(*c) for c in item["changes"]))})
    return items


def labelled() -> dict[str, list[tuple[dict, bool]]]:
    ours = task_items()
    others = [i for i in our_items(DATA) if i["task"] != "Newsgroups" and i["edit"].changes]
    meant = [i for i in ours if i["reads"] != [0] and i["meaning"] != ["unclear"]]
    return {
        "reads": [(i, i["reads"][0] == 2) for i in ours + others if len(set(i["reads"])) == 1],
        "meaning": [(i, i["meaning"] == ["toward"]) for i in meant],
    }


def features(judge, items: list[dict], cache: Path) -> np.ndarray:
    """`cache` lets a stopped command go on."""
    known = pickle.loads(cache.read_bytes()) if cache.exists() else {}
    keys = [(judge.question, i["edit"].original, i["edit"].text, i["toward"]) for i in items]
    for number, (key, item) in enumerate(zip(keys, items, strict=True), 1):
        if key not in known:
            aim = [Aim(None, item["away_from"], item["toward"])] * (judge.question == "meaning")
            known[key] = judge.features([item["edit"]], *aim)[0]
        if number % 500 == 0 or number == len(items):
            cache.write_bytes(pickle.dumps(known))
    return np.array([known[key] for key in keys])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a file to keep the model's outputs in")
    parser.add_argument("--fit", action="store_true")
    args, models, weights = parser.parse_args(), LoadedModels(), {}
    judges = ReadingJudge(loaded_models=models), EntailmentJudge(loaded_models=models)
    for judge, pairs in zip(judges, labelled().values(), strict=True):
        items, gold = [item for item, _ in pairs], np.array([is_good for _, is_good in pairs])
        inputs, tasks = features(judge, items, args.cache), np.array([i["task"] for i in items])
        model = make_pipeline(StandardScaler(), LogisticRegression(C=PENALTY[judge.question]))
        folds = GroupKFold(4).split(inputs, groups=[item["row"] for item in items])
        scores = cross_val_predict(model, inputs, gold, cv=folds, method="predict_proba")[:, 1]
        passes, table = scores >= judge.threshold, []
        for task in dict.fromkeys(tasks):
            yes, no = gold & (tasks == task), ~gold & (tasks == task)
            auc = roc_auc_score(gold[yes | no], scores[yes | no])
            counts = f"{sum(passes[yes])} of {sum(yes)}", f"{sum(~passes[no])} of {sum(no)}"
            table.append([task, *counts, f"{auc:.2f}"])
        print_table([judge.question, "Good passed", "Others failed", "AUC"], table)
        scaler, regression = model.fit(inputs, gold)
        slopes = regression.coef_[0] / scaler.scale_
        bias = regression.intercept_[0] - slopes @ scaler.mean_
        weights[judge.question] = [float(f"{each:.4g}") for each in (*slopes, bias)]
    if args.fit:
        WEIGHTS.write_text(json.dumps(weights) + "\n", "ascii")


if __name__ == "__main__":
    main()
