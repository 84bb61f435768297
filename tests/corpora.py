"""Toy data in the native layouts of the paper's three data sets."""

import json

from tests import toys


def _write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding)


def _rows():
    return [(s, n, row) for s in ("train", "dev", "test") for n, row in enumerate(toys.reviews(20))]


def imdb(folder):
    for split, n, row in _rows():
        _write(
            folder / f"aclImdb/{split}/{row['label'][:3]}/{n}_7.txt",
            row["text"] + "<br /><br />a\tb",
        )
    _write(folder / "aclImdb/train/unsup/0_0.txt", "unlabelled")
    return folder


def newsgroups(folder):
    for split, n, row in _rows():
        group = "rec.sport.hockey" if row["label"] == "positive" else "soc.religion.christian"
        post = f"Subject: header\n\nOne writes:\n> quoted\n{row['text']}\ncafé\n-- \nfooter"
        _write(folder / f"20news-bydate-{split}/{group}/{n}", post, "latin-1")
    return folder


def race(folder):
    for split, n, row in _rows():
        item = {
            "article": row["text"],
            "questions": ["the film was", "the plot was"],
            "options": [["great", "awful", "long", "old"]] * 2,
            "answers": ["A" if row["label"] == "positive" else "B", "C"],
        }
        _write(folder / f"RACE/{split}/high/{n}.txt", json.dumps(item))
    return folder


WRITERS = {"imdb": imdb, "newsgroups": newsgroups, "race": race}
