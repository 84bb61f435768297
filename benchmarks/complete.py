"""
What `--find complete` is worth. `ceval` sets its edits beside the MiCE authors' on the reviews of
CEval (Nguyen et al. 2024). `training` trains a small classifier with and without them.
"""

import argparse
import csv
from pathlib import Path
from random import Random
from statistics import fmean, stdev

from runs import Run, print_table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from transformers import pipeline

from mice_allennlp.dataset_readers.corpus import clean
from mice_allennlp.dataset_readers.imdb import ImdbReader
from mice_allennlp.text.words import minimality, without_layout

SECOND = "nlptown/bert-base-multilingual-uncased-sentiment"
DRAWS = 10
SETS = ("original", "contrast")


def ceval(args: argparse.Namespace) -> None:
    records = Run(args.run).records
    with args.edits.open(encoding="utf-8", newline="") as file:
        theirs = {row["orig_text"]: row["gen_text"] for row in csv.DictReader(file)}
    stars = pipeline("text-classification", SECOND, top_k=None, truncation=True, max_length=512)

    def are_positive(texts: list[str]) -> list[bool]:
        """Whether four or five stars are likelier than one or two."""
        side = {"1": -1, "2": -1, "3": 0, "4": 1, "5": 1}
        found = stars([without_layout(text) for text in texts])
        return [sum(side[x["label"][0]] * x["score"] for x in each) > 0 for each in found]

    originals = [record.original for record in records]
    before, table = are_positive(originals), []
    for name, texts in (
        ("`--find complete`", [record.edit.text for record in records]),
        ("The MiCE authors' edits", [theirs[text] for text in originals]),
    ):
        flips = sum(old != new for old, new in zip(before, are_positive(texts), strict=True))
        size = fmean(map(minimality, originals, texts))
        table.append([name, f"{flips} of {len(texts)}", f"{size:.3f}"])
    print_table(["", "The second classifier flips", "Minimality"], table)


def training(args: argparse.Namespace) -> None:
    """The edited reviews are in every training set, and the others are drawn anew each time."""
    records = [each for each in Run(args.run).records if each.reader_label and each.flipped]
    own = [(each.original, str(each.gold_label).lower()) for each in records]
    edits = [(each.edit.text, each.reader_label.lower()) for each in records]
    taken = {clean(text) for text, _ in own}
    others = [
        (row["text"], row["label"])
        for _, row in ImdbReader.rows(str(args.data), "train")
        if row["text"] not in taken
    ]
    tests = [labelled(args.contrast_set / f"imdb_contrast_set_{n}.tsv") for n in SETS]
    table = []
    for base in args.others:
        scores: dict[str, list] = {}
        for seed in range(DRAWS):
            drawn = Random(seed).sample(others, base + len(edits))
            arms = {"nothing": [], "edits": edits, "real reviews": drawn[base:]}
            for name, added in arms.items():
                scores.setdefault(name, []).append(accuracies(own + drawn[:base] + added, tests))
        table += [
            [
                len(own) + base,
                name,
                *(f"{fmean(x):.2f} ± {stdev(x):.2f}" for x in zip(*found, strict=True)),
            ]
            for name, found in scores.items()
        ]
    print_table(["Reviews", f"And {len(edits)} more rows of", *SETS], table)


def labelled(path: Path) -> list[tuple[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [(row["Text"], row["Sentiment"].lower()) for row in rows]


def accuracies(rows: list[tuple[str, str]], tests: list[list[tuple[str, str]]]) -> list[float]:
    model = make_pipeline(
        TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10, class_weight="balanced")
    )
    model.fit(*zip(*rows, strict=True))
    return [model.score(*zip(*test, strict=True)) for test in tests]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True)
    first, second = steps.add_parser("ceval"), steps.add_parser("training")
    first.add_argument("run", type=Path, help="the run folder of complete edits of `orig_text`")
    first.add_argument("edits", type=Path, help="ceval_mice_imdb.csv")
    first.set_defaults(step=ceval)
    second.add_argument("run", type=Path, help="the run folder of complete edits of training rows")
    second.add_argument("data", type=Path, help="the IMDB archive or folder")
    second.add_argument("contrast_set", type=Path, help="the folder with its two TSV files")
    second.add_argument("--others", type=int, nargs="+", default=[0, 1000], help="unedited reviews")
    second.set_defaults(step=training)
    args = parser.parse_args()
    args.step(args)


if __name__ == "__main__":
    main()
