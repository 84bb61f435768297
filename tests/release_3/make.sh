#!/usr/bin/env bash
# How `stored/` was made. It needs release 3: run it with a checkout of 9b4e3a5 as its argument.
# What it writes stands for users' own files, so it is never made again with a later release.
set -euo pipefail
export PYTHONPATH="$(realpath "$1")"
here="$(dirname "$(realpath "$0")")"
mkdir "$here/stored" && cd "$_"
borrowed=(release_1/stored/{bert,train.jsonl} release_2/stored/{mlm,reviews.csv})
for name in "${borrowed[@]}"; do cp -r "../../$name" .; done

cat > shop.py <<'END'
"""A user's two models, and a judge."""

import math

from mice_allennlp.judges import Judge


def polarity(text):
    return text.count("great") - text.count("awful")


def second(texts, zorp=0):
    odds = [2 * polarity(t) + zorp * ("zorp" in t) - 5 * ("blick" in t) - 0.1 for t in texts]
    return [[1 / (1 + math.exp(each)), 1 / (1 + math.exp(-each))] for each in odds]


def first(texts):
    return second(texts, zorp=5)


@Judge.register("shop", exist_ok=True)
class Meaning(Judge):
    question = "meaning"

    def score(self, sentences, aim):
        leanings = self.leanings([each.text for each in sentences], aim)
        return [float(each > 0) for each in leanings]

    def can_tell(self, sentences, aim):
        return ["blick" not in each.text for each in sentences]

    def leanings(self, texts, aim):
        sign = 1 if aim.toward == "positive" else -1
        return [3.0 * sign * polarity(text) for text in texts]
END

python - <<'END'
import json
import shutil
import sys
from itertools import count
from pathlib import Path
from random import Random

import mice_allennlp.api
from allennlp.commands import main
from mice_allennlp.audits.model import Model
from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.workbench.review import Review
from tests import toys


def run(*arguments):
    sys.argv = ["allennlp", *arguments]
    main("allennlp")


# "zorp" and "blick" go with either label, and the fourth row's gold label is wrong.
rng, rows = Random(0), toys.reviews(60, seed=3, clauses=1)
for i, row in enumerate(rows):
    extra = {0: " zorp", 1: " blick"}.get(i % 5, "")
    row |= {"id": f"r{i}", "text": f"{row['text']}{extra} {rng.choice(toys.NEUTRAL)}."}
rows[3] |= {"text": "the film was great. the cast was great.", "label": "negative"}
toys.write_rows(Path("shop.jsonl"), rows)

labels = ["--labels", "negative", "positive"]
judged = ["--include-package", "shop", "-o", '{"judges": ["shop"]}']
effort = ["--cues", "6", "--rows-per-cue", "10"]
run("mice-audit", "shop:first", "shop.jsonl", *labels, *judged, *effort, "-s", "audited")
run("mice-compare", "audited", "shop:second", *labels)

# The tiny editor writes nonsense, so the fallback finds the flips.
toys.make_chat_model("chat")
models = {
    "editor.max_tokens": 4,
    "fallback_editor": {"type": "masked_lm", "path": "mlm"},
    "searcher.rewrites": 1,
    "language_model": None,
}
search = ["mice", "bert", "reviews.csv", "--editor", "chat", "--train-data", "train.jsonl"]
run(*search, "-o", json.dumps(models), "-s", "noted")
Review(StoredRun("noted")).decide(1, {"decision": "accepted", "label": "POSITIVE"})
shutil.copytree("noted", "noted_half")
lines = Path("noted/edits.jsonl").read_bytes().splitlines(keepends=True)
Path("noted_half/edits.jsonl").write_bytes(b"".join(lines[:3]) + lines[3][:100])
for name in ("artifacts.json", "metrics.json", "decisions.jsonl"):
    Path("noted_half", name).unlink()

# As Ctrl-C leaves an audit: some of the model's answers, and no findings.
calls, write = count(), Model._write


def interrupted(self, answers):
    write(self, answers)
    if next(calls) == 5:
        raise KeyboardInterrupt


Model._write = interrupted
try:
    offline = ["-o", '{"language_model": null}']
    run("mice-audit", "bert", "shop.jsonl", *offline, *effort, "-s", "audited_half")
except SystemExit as stop:
    assert stop.code == 130
END
# Release 3 notes its inputs by absolute paths.
sed -i "s|$PWD|/home/user/project|g" ./*/run.json
rm -rf "${borrowed[@]##*/}" __pycache__
rm -f ./*/{out.log,.lock,report.html}
