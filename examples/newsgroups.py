"""
Trains two classifiers of four newsgroups, for the audit's tutorial. One reads whole posts, and the
other first removes their headers, quotations and signatures.
"""

import argparse
import json
from pathlib import Path

import joblib
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from mice_allennlp.dataset_readers.corpus import matching_files
from mice_allennlp.dataset_readers.newsgroups import post_body

GROUPS = "alt.atheism|comp.graphics|sci.space|talk.religion.misc"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("newsgroups", help="the 20news-bydate archive or folder")
parser.add_argument("out", type=Path, help="a folder for the models and for posts.jsonl")
args = parser.parse_args()

rows = {"train": [], "test": []}
for match, post in matching_files(args.newsgroups, rf"20news-bydate-(train|test)/({GROUPS})/\d+"):
    rows[match[1]].append({"text": post.decode("latin-1"), "label": match[2]})

args.out.mkdir(parents=True, exist_ok=True)
(args.out / "posts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows["test"]))
for name, clean in {"whole": None, "bodies": post_body}.items():
    model = make_pipeline(
        TfidfVectorizer(preprocessor=clean, sublinear_tf=True),
        LogisticRegression(C=10, max_iter=500),
    )
    model.fit([row["text"] for row in rows["train"]], [row["label"] for row in rows["train"]])
    joblib.dump(model, args.out / f"{name}.joblib")
