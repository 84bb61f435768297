#!/usr/bin/env bash
# How `stored/` was made. It needs release 2: run it with a checkout of f7a810d as its argument.
# What it writes stands for users' own files, so it is never made again with a later release.
set -euo pipefail
export PYTHONPATH="$(realpath "$1")"
here="$(dirname "$(realpath "$0")")"
mkdir "$here/stored" && cd "$_"
borrowed=(bert t5 gpt bag.tar.gz train.jsonl)
for name in "${borrowed[@]}"; do ln -s "../../release_1/stored/$name" .; done

python - <<'END'
import csv
import json
import shutil
import sys
from pathlib import Path

import mice_allennlp.api
from allennlp.commands import main
from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.workbench.review import Review
from tests import toys


def run(*arguments):
    sys.argv = ["allennlp", *arguments]
    main("allennlp")


def cut(folder, lines_kept):
    """As `kill -9` leaves it: some records, half a line, and no report."""
    edits = Path(folder, "edits.jsonl")
    lines = edits.read_bytes().splitlines(keepends=True)
    edits.write_bytes(b"".join(lines[:lines_kept]) + lines[lines_kept][:100])
    for name in ("report.html", "artifacts.json", "probes.json", "metrics.json"):
        Path(folder, name).unlink(missing_ok=True)


toys.make_masked_model("mlm")
with open("reviews.csv", "w", newline="") as file:
    table = csv.DictWriter(file, ["id", "text", "label"], lineterminator="\n")
    table.writeheader()
    table.writerows({"id": f"r{i}", **row} for i, row in enumerate(toys.reviews(6, seed=99)))
Path("words.json").write_text('{"kind": ["great"], "plain": ["new", "old"]}\n')

# The tiny T5 knows nothing of meaning. Under this threshold, it gives both verdicts.
meaning = {"type": "instruction", "path": "t5", "threshold": 0.25}
judges = [{"type": "masked_lm", "path": "mlm"}, meaning]
judged = {"language_model": "gpt", "judges": judges}
tuning = json.dumps({**judged, "stage1.model.model_name": "t5"})
run("mice", "bert", "reviews.csv", "-s", "judged", "--train-data", "train.jsonl", "-o", tuning)
options = ["--editor", "judged/editor/model.tar.gz", "--find", "brittle", "--avoid", "loud"]
run("mice", "bag.tar.gz", "reviews.csv", "-s", "judged_half", *options, "-o", json.dumps(judged))
cut("judged_half", 3)

review = Review(StoredRun("judged"))
review.decide(0, {"decision": "rejected"})
review.decide(1, {"decision": "accepted", "label": "POSITIVE", "text": "the plot was great."})
review.decide(2, {"decision": "accepted"})
review.decide(2, {"label": "NEGATIVE"})
review.decide(3, {"decision": "rejected"})
review.decide(3, {"decision": None})
run("mice-report", "judged")
review = Review(StoredRun("judged_half"))
review.decide(0, {"decision": "accepted", "label": "positive"})
review.decide(2, {"decision": "rejected"})

probing = ["mice-probe", "bert", "reviews.csv", "--swap", "words.json", "--probe", "negation"]
run(*probing, "-s", "probed")
shutil.copytree("probed", "probed_half")
cut("probed_half", 6)
run("mice-compare", "judged", "bag.tar.gz")
run("mice-compare", "probed", "bag.tar.gz")
# A probe in what was a comparison's folder. Its run.json still says `compares`.
run("mice-compare", "probed", "bag.tar.gz", "-s", "forced")
run(*probing, "-s", "forced", "--force")
END
rm -f "${borrowed[@]}"
rm -f ./*/{out.log,.lock,report.html}
