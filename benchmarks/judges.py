"""
The judges' agreement with ratings that were not used to set them. With `--fit`, the weights of
the `masked_lm` judge are first fitted again, and written into the package.

`ratings.jsonl` holds model-labelled candidates of our own search, as patches on sentences of the
training splits, which it knows by their digests. Each has one blind rating.
"""

import argparse
import json
import pickle
from pathlib import Path

import numpy as np
from runs import print_table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from mice_allennlp import Edit
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.files.digests import digest
from mice_allennlp.judges import Aim, InstructionJudge, MaskedLmJudge
from mice_allennlp.judges.masked_lm.judge import WEIGHTS
from mice_allennlp.judges.masked_lm.rules import breaks_a_rule
from mice_allennlp.tasks import Example
from mice_allennlp.text.edits import Change
from mice_allennlp.text.sentences import short_sentences

CORPORA = {"imdb": "aclImdb-sample.tar.gz", "newsgroups": "20news-bydate-sample.tar.gz"}
# The few plain features may weigh more than each of the many hidden ones.
PENALTY, PLAIN_SCALE = 0.0005, 15


def our_items(data: Path) -> list[dict]:
    rows = [r for name, f in CORPORA.items() for _, r in RowSource(str(data / f), name, "train")]
    rows += [
        {"text": row["sentence2"], "premise": row["sentence1"]}
        for _, row in RowSource(str(data / "snli_train.tsv"))
    ]
    sentences = {
        digest([premise, span.of(text)]): (premise, span.of(text))
        for text, premise in ((row["text"], row.get("premise")) for row in rows)
        for span in short_sentences(text)
    }
    items = []
    for line in Path(__file__).with_name("ratings.jsonl").read_text("utf-8").splitlines():
        item = json.loads(line)
        premise, before = sentences[item["sentence"]]
        edit = Edit(before, tuple(Change(*change) for change in item["changes"]))
        items.append({**item, "edit": edit, "premise": premise})
    return items


def shared_items(file: Path) -> list[dict]:
    return [
        {
            **item,
            "task": "IMDB, other systems' edits",
            "sentence": digest(item["before"]),
            "edit": Edit.between(item["before"], item["after"]),
            "away_from": "negative" if item["toward"] == "positive" else "positive",
        }
        for item in map(json.loads, file.read_text("utf-8").splitlines())
    ]


def is_held_out(item: dict) -> bool:
    """A quarter of the sentences, each with all its rewrites."""
    return int(item["sentence"], 16) % 4 == 0


def fitted(features: np.ndarray, reads: np.ndarray, plain: list[int]) -> list[float]:
    """A rating of 1 counts as half good and half broken."""
    scaler = StandardScaler().fit(features)
    scale = 1 / scaler.scale_
    scale[plain] *= PLAIN_SCALE
    inputs = np.tile((features - scaler.mean_) * scale, (2, 1))
    model = LogisticRegression(C=PENALTY, max_iter=1000)
    model.fit(inputs, np.repeat([1, 0], len(reads)), np.r_[reads / 2, 1 - reads / 2])
    weights = model.coef_[0] * scale
    return [float(f"{w:.4g}") for w in (*weights, model.intercept_[0] - weights @ scaler.mean_)]


def fit(masked: np.ndarray, states: np.ndarray, reads: np.ndarray) -> dict[str, list[float]]:
    own, sizes = list(range(masked.shape[1])), [-2, -1]
    return {
        "masked": fitted(masked, reads, own),
        "states": fitted(states, reads, sizes),
        "both": fitted(np.hstack([masked, states]), reads, own + sizes),
    }


def meaning_score(judge: InstructionJudge, item: dict) -> float:
    context = {"sentence1": item["premise"]} if item.get("premise") else {}
    example = Example({**context, "sentence2": item["edit"].original}, "sentence2", "", ())
    return judge.score([item["edit"]], Aim(example, item["away_from"], item["toward"]))[0]


def measured(items: list[dict], cache: Path) -> list[dict]:
    """Adds what the models make of each item. `cache` lets a stopped command go on."""
    known = pickle.loads(cache.read_bytes()) if cache.exists() else {}
    reading, meaning = MaskedLmJudge(), InstructionJudge()
    for number, item in enumerate(sorted(items, key=lambda each: each["sentence"]), 1):
        edit = item["edit"]
        found = known.setdefault((edit.original, edit.text), {})
        if not found:
            found["masked"] = reading.masked_features([edit])[0]
            found["states"] = reading.state_features([edit])[0]
        if is_held_out(item) and "means" not in found:
            found["means"] = meaning_score(meaning, item)
        item.update(found)
        if number % 200 == 0 or number == len(items):
            cache.write_bytes(pickle.dumps(known))
    return items


def agreement(yes: list[float], no: list[float], threshold: float) -> list[str]:
    auc = roc_auc_score([1] * len(yes) + [0] * len(no), yes + no)
    passed, failed = sum(s >= threshold for s in yes), sum(s < threshold for s in no)
    return [f"{passed} of {len(yes)}", f"{failed} of {len(no)}", f"{auc:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the data sets")
    parser.add_argument("rated", type=Path, help="other systems' sentences, with ratings")
    parser.add_argument("cache", type=Path, help="a file to keep the models' outputs in")
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    items = [i for i in our_items(args.data) + shared_items(args.rated) if i["edit"].changes]
    items = measured(items, args.cache)
    if args.fit:
        used = [item for item in items if not is_held_out(item)]
        masked, states = (np.array([item[key] for item in used]) for key in ("masked", "states"))
        weights = fit(masked, states, np.array([np.mean(item["reads"]) for item in used]))
        WEIGHTS.write_text(json.dumps(weights) + "\n", "ascii")
    reading, table = MaskedLmJudge(), []
    *weights, bias = reading.weights["both"]
    for task in dict.fromkeys(item["task"] for item in items):
        reads, means = {0: [], 1: [], 2: []}, {True: [], False: []}
        for item in filter(is_held_out, (each for each in items if each["task"] == task)):
            score = 1 / (1 + np.exp(-np.r_[item["masked"], item["states"]] @ weights - bias))
            if len(set(item["reads"])) == 1:
                reads[item["reads"][0]].append(score * (not breaks_a_rule(item["edit"])))
            if len(set(item["meaning"])) == 1 and item["meaning"] != ["unclear"] * len(
                item["reads"]
            ):
                means[item["meaning"][0] == "toward"].append(item["means"])
        odd = f"{sum(score < reading.threshold for score in reads[1])} of {len(reads[1])}"
        cells = agreement(reads[2], reads[0], reading.threshold)
        table.append([task, *cells, odd, *agreement(means[True], means[False], 0.5)])
    header = ["", "Good passed", "Broken failed", "AUC", "Odd failed"]
    print_table([*header, "Toward passed", "Others failed", "AUC"], table)


if __name__ == "__main__":
    main()
