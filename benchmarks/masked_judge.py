"""
The judges' agreement with ratings that were not used to set them. With `--fit`, the weights of
the `masked_lm` judge are first fitted again, and written into the package.

`ratings.jsonl` holds model-labelled candidates of our own searches, as patches on sentences of
the training splits, whose rows it knows by their digests. A rewrite has two blind ratings, and a
change of single words has one.
"""

import argparse
import json
import pickle
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from runs import print_table
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from mice_allennlp import Edit, Span
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.files.digests import digest
from mice_allennlp.judges import Aim, InstructionJudge, MaskedLmJudge
from mice_allennlp.judges.masked_lm.features import Features
from mice_allennlp.judges.masked_lm.judge import WEIGHTS
from mice_allennlp.judges.masked_lm.rules import breaks_a_rule
from mice_allennlp.tasks import Example
from mice_allennlp.text.edits import Change

CORPORA = {"imdb": "aclImdb-sample.tar.gz", "newsgroups": "20news-bydate-sample.tar.gz"}
# The few plain features may weigh more than each of the many hidden ones.
PENALTY, PLAIN_SCALE = 0.0005, 15
GOODNESS = {2: 1, 1: 0.25, 0: 0}  # By rating.
# The default editor's are the few, and the ones that matter most.
REWRITES, REWRITE_WEIGHT = "IMDB, rewrites", 3


def our_items(data: Path) -> list[dict]:
    rows = [r for name, f in CORPORA.items() for _, r in RowSource(str(data / f), name, "train")]
    rows += [
        {"text": row["sentence2"], "premise": row["sentence1"]}
        for _, row in RowSource(str(data / "snli_train.tsv"))
    ]
    by_digest = {digest([row.get("premise"), row["text"]]): row for row in rows}
    items = []
    for line in Path(__file__).with_name("ratings.jsonl").read_text("utf-8").splitlines():
        item = json.loads(line)
        row = by_digest[item["row"]]
        premise, before = row.get("premise"), Span(*item["span"]).of(row["text"])
        edit = Edit(before, tuple(Change(*change) for change in item["changes"]))
        items.append(
            {**item, "edit": edit, "premise": premise, "sentence": digest([premise, before])}
        )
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


def fitted(features: np.ndarray, items: list[dict]) -> list[float]:
    """The plain features come first."""
    scaler = StandardScaler().fit(features)
    scale = 1 / scaler.scale_
    scale[: len(Features._fields)] *= PLAIN_SCALE
    good = np.array([np.mean([GOODNESS[reads] for reads in item["reads"]]) for item in items])
    worth = np.array([REWRITE_WEIGHT if item["task"] == REWRITES else 1 for item in items])
    inputs = np.tile((features - scaler.mean_) * scale, (2, 1))
    model = LogisticRegression(C=PENALTY, max_iter=1000)
    model.fit(inputs, np.repeat([1, 0], len(items)), np.r_[worth * good, worth * (1 - good)])
    weights = model.coef_[0] * scale
    return [float(f"{w:.4g}") for w in (*weights, model.intercept_[0] - weights @ scaler.mean_)]


def features(items: list[dict], kind: str) -> np.ndarray:
    return np.array([np.r_[i["masked"], i["states"] if kind == "both" else []] for i in items])


def reading_scores(items: list[dict], kind: str) -> np.ndarray:
    *weights, bias = json.loads(WEIGHTS.read_bytes())[kind]
    is_sound = [not breaks_a_rule(item["edit"]) for item in items]
    return expit(features(items, kind) @ weights + bias) * is_sound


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


def agreement(is_good: list[bool], scores: Sequence[float], threshold: float) -> list[str]:
    yes, no = (np.array(scores)[np.array(is_good) == side] for side in (True, False))
    passed, failed = sum(yes >= threshold), sum(no < threshold)
    auc = roc_auc_score(is_good, scores)
    return [f"{passed} of {len(yes)}", f"{failed} of {len(no)}", f"{auc:.2f}"]


def figures(items: list[dict], threshold: float) -> list[str]:
    """On those of the items whose raters agree."""
    read = [item for item in items if len(set(item["reads"])) == 1]
    reads_well = [item["reads"][0] == 2 for item in read]
    meant = [i for i in items if len(set(i["meaning"])) == 1 and "unclear" not in i["meaning"]]
    return [
        *agreement(reads_well, reading_scores(read, "both"), threshold),
        f"{roc_auc_score(reads_well, reading_scores(read, 'masked')):.2f}",
        *agreement([i["meaning"][0] == "toward" for i in meant], [i["means"] for i in meant], 0.5),
    ]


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
        weights = {kind: fitted(features(used, kind), used) for kind in ("masked", "both")}
        WEIGHTS.write_text(json.dumps(weights) + "\n", "ascii")
    threshold, held_out = MaskedLmJudge().threshold, list(filter(is_held_out, items))
    table = [
        [task, *figures([item for item in held_out if item["task"] == task], threshold)]
        for task in dict.fromkeys(item["task"] for item in items)
    ]
    reading = ["Good passed", "Faulty failed", "AUC of reading", "Without hidden states"]
    print_table(["", *reading, "Toward passed", "Others failed", "AUC of meaning"], table)


if __name__ == "__main__":
    main()
