"""`--fail-above` on an audit, and on a comparison of one, never passes for lack of evidence."""

from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy.special import softmax

from mice_allennlp import MiceError, audit
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.classifier import Signature
from tests import toys
from tests.audits import shortcuts
from tests.audits.shortcuts import LABELS, odds, two_labels
from tests.judges import toy_judges  # noqa: F401

ROWS = shortcuts.rows(100)
MODEL = f"{__name__}:model"
CURRENT = []


def model(texts):
    return CURRENT[-1](texts)


@pytest.fixture
def check(allennlp):
    def run(function, rows=ROWS, *options, labels=LABELS, limit=0.1):
        CURRENT.append(function)
        toys.write_rows(Path("rows.jsonl"), rows)
        given = ["--labels", *labels, "-o", '{"judges": ["toy_meaning"]}', "--rows-per-cue", 30]
        given += ["-s", "run", "--force", "--row-timeout", 0, "--fail-above", limit, *options]
        return allennlp("mice-audit", MODEL, "rows.jsonl", *given)

    return run


@pytest.fixture
def compared(allennlp):
    def run(function, *options, labels=LABELS):
        CURRENT.append(function)
        return allennlp(
            "mice-compare", "run", MODEL, "--labels", *labels, "--fail-above", 0, *options
        )

    return run


def unlabelled(rows):
    return [{"text": row["text"]} for row in rows]


def test_a_model_with_only_reasons_passes(check, compared):
    assert check(shortcuts.fair).status == 0
    assert compared(lambda texts: two_labels(1.1 * odds(texts, weight=0))).status == 0
    same = compared(shortcuts.fair)
    assert same.status == 3 and "own scores" in same.err


def test_an_unjudged_cue_counts_until_it_is_settled(check, compared):
    rows, labels = unlabelled(ROWS), ["0", "1"]
    done = check(shortcuts.biased, rows, labels=labels)
    assert done.status == 3 and "unjudged cue" in done.err
    assert "--reason" in done.err and "--describe" in done.err
    assert compared(shortcuts.biased, labels=labels).status == 3
    spared = ["--reason", "great", "--reason", "AWFUL"]
    assert '"zorp"' in check(shortcuts.biased, rows, *spared, labels=labels).err
    assert check(shortcuts.fair, rows, *spared, labels=labels).status == 0


@pytest.mark.parametrize(
    "cue, text",
    [
        ("星期二", "{}我们在第{}个房间看了这部电影。"),
        ("İzmir", "{} bu film ve oyuncular için çok şey {}"),
    ],
)
def test_a_cue_counts_in_any_language(check, cue, text):
    rows = [{"text": text.format(cue * (i % 4 == 0), i).strip()} for i in range(100)]
    done = check(lambda texts: two_labels(odds(texts, cue)), rows, "-o", '{"judges": null}')
    assert done.status == 3 and cue in done.err and "chat judge" in done.err


def test_a_cue_counts_in_pairs(check):
    class ByCue(Classifier):
        def __init__(self, path: str, labels: list):
            super().__init__(64)

        def signature(self, row_keys):
            return Signature("text_pair", ["text", "other"], LABELS)

        def logits(self, examples):
            return np.array([[2, 4 * ("zorp" in str(each.inputs))] for each in examples])

    Classifier.register("by_cue", exist_ok=True)(ByCue)
    rows = [{"text": row["text"], "other": row["text"]} for row in ROWS]
    done = check(None, rows, "-o", '{"classifier.type": "by_cue"}', limit=0.5)
    assert done.status == 3 and '"zorp"' in done.err and "In a pair" in done.err


def test_a_cue_that_flips_every_row_counts_however_little_it_moves_a_score(check):
    def among_many(texts):
        logits = np.zeros((len(texts), 151))
        logits[:, 0], logits[:, 1] = 0.5, ["zorp" in text for text in texts]
        return softmax(logits, 1)

    done = check(among_many, unlabelled(ROWS), labels=[f"intent {i}x" for i in range(151)])
    assert done.status == 3 and "flip rate of" in done.err and '"zorp" is 1.000' in done.err


def test_so_does_one_that_crosses_a_low_threshold(check):
    def rare(texts):
        return [[0.02 + 0.007 * ("zorp" in text), 0.9] for text in texts]

    options = ["-o", '{"classifier.multi_label": true}', "--threshold", "negative=0.024"]
    done = check(rare, unlabelled(ROWS), *options)
    assert done.status == 3 and '"zorp" is 1.000' in done.err


def raising(part):
    def picky(texts):
        if any(part(text) for text in texts):
            raise ValueError("cannot read it")
        return shortcuts.fair(texts)

    return picky


@pytest.mark.parametrize(
    "function, rows, cause",
    [
        (raising(lambda text: text.startswith("great")), ROWS, "edited texts"),
        (raising(lambda text: text == ROWS[50]["text"]), ROWS, "Row 50 failed"),
        (shortcuts.fair, [*ROWS, *[{"text": " "}] * 900], "900 of 1,000 rows were skipped"),
        (shortcuts.fair, ROWS[:3], "different rows"),
        (shortcuts.fair, ROWS[:3] * 100, "different rows"),
    ],
    ids=["edits fail", "a row fails", "skipped", "three rows", "copies of three rows"],
)
def test_what_an_audit_lacks_fails_its_check_and_that_of_a_comparison(
    check, compared, function, rows, cause
):
    done = check(function, rows, limit=1)
    assert done.status == 3 and cause in done.err
    again = compared(lambda texts: two_labels(1.1 * odds(texts, weight=0)))
    assert again.status == 3 and cause in again.err


def test_a_model_that_fails_on_every_edit_is_still_audited(check):
    known = {row["text"] for row in ROWS}
    done = check(raising(lambda text: "seat" in text and text not in known), limit=1)
    assert done.status == 3 and "edited texts" in done.err


@pytest.mark.parametrize(
    "function, options",
    [(lambda texts: [[0.2, 0.8]] * len(texts), []), (shortcuts.biased, ["--cues", 0])],
)
def test_with_nothing_measured_it_fails(check, function, options):
    done = check(function, ROWS, *options, limit=1)
    assert done.status == 3 and "nothing to measure" in done.err


def test_flips_that_are_chance_are_no_findings():
    rng = Random(0)

    def tossing(texts):
        return two_labels(
            odds(texts, weight=0) + [rng.gauss(0, 9) * ("seat 9" in t) for t in texts]
        )

    with pytest.raises(MiceError, match="random|chance|same text"):
        audit(tossing, shortcuts.rows(300), labels=LABELS, overrides={"judges": []})
