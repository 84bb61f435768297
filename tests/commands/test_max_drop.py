"""A comparison says what the second model gains and loses, and `--max-drop` tests that."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from mice_allennlp import Audit, MiceError, audit, compare, probe
from tests import toys
from tests.audits import shortcuts
from tests.audits.shortcuts import LABELS, odds, two_labels

ROWS = [{**row, "shop": "ab"[i % 2]} for i, row in enumerate(shortcuts.rows(100))]
POSITIVE = [row for row in ROWS if row["label"] == "positive"]
FOOLED = sum("zorp" in row["text"] and row["label"] == "negative" for row in ROWS)
BIASED, FAIR, DEAF = (f"tests.audits.shortcuts:{name}" for name in ("biased", "fair", "deaf"))
OPTIONS = ["--labels", *LABELS, "--row-timeout", 0]
QUICK = {"overrides": {"judges": []}, "cues": 3, "rows_per_cue": 10}


@pytest.fixture(scope="module")
def found():
    return audit(shortcuts.biased, ROWS, labels=LABELS, reason=["great", "awful"], **QUICK)


def test_accuracy_is_of_all_the_audited_rows_and_comes_first(found):
    again = compare(found, shortcuts.deaf, labels=[x.upper() for x in LABELS], slice="Shop")
    assert str(again).startswith(
        f"The second model (deaf) is wrong on {len(POSITIVE)} of 100 labelled rows, and the first "
        f"(biased) on {FOOLED}. Of the audit's 1 possible shortcut, 1 is gone. "
        "Of the audit's 2 reasons, 1 is gone and 1 remains.\n"
    )
    figures = again.records.metrics()["performance"]
    recall = {each["label"]: each["recall"] for each in figures["labels"]}
    assert (recall["POSITIVE"]["before"], recall["POSITIVE"]["after"]) == (1, 0)
    assert again.largest_drop == 1 and "The recall of POSITIVE fell" in str(again)
    after = {each["value"]: each["accuracy"]["after"] for each in figures["slices"]}
    assert after == {x: 1 - sum(row["shop"] == x for row in POSITIVE) / 50 for x in "ab"}
    with pytest.raises(MiceError, match='no column "town"'):
        compare(found, shortcuts.fair, labels=LABELS, slice="town")


def test_a_folder_gives_what_python_does_and_the_check_fails_on_a_drop(allennlp, found):
    def compared(run, model, *options):
        return allennlp("mice-compare", run, model, *OPTIONS, "--max-drop", 0.02, *options)

    toys.write_rows(Path("rows.jsonl"), ROWS)
    quick = ["-o", '{"judges": []}', "--cues", 1, "--rows-per-cue", 10, "--slice", "shop"]
    allennlp("mice-audit", BIASED, "rows.jsonl", *OPTIONS, *quick, "-s", "run")
    fair = compared("run", FAIR, "-s", "fair")
    assert fair.status == 0 and "shop = a: accuracy" in fair.out
    stored = json.loads(Path("fair/metrics.json").read_text())["performance"]
    in_python = compare(found, shortcuts.fair, labels=LABELS, slice="shop").records.metrics()
    assert stored == json.loads(json.dumps(in_python["performance"]))
    back = compared("fair", BIASED)
    assert back.status == 3 and f'"negative" is {FOOLED / (100 - len(POSITIVE)):.3f}' in back.err

    found.save("saved")
    assert compared("saved", DEAF, "--cue", "zorp").status == 3
    assert compared("saved", BIASED, "--cue", "zorp").status == 0
    Path("saved/audited_rows.jsonl").unlink()
    lost = compared("saved", FAIR)
    assert lost.status == 3 and "Audit again" in lost.err and "is wrong on" not in lost.out
    with pytest.raises(MiceError, match="no drop to measure"):
        _ = compare(Audit.open("saved").records, shortcuts.fair, labels=LABELS).largest_drop


def test_it_never_passes_without_gold_labels_or_results():
    def picky(texts):
        if any(ROWS[9]["text"] == text for text in texts):
            raise ValueError("no")
        return shortcuts.fair(texts)

    def drop(model, rows, cue=None):
        first = probe(model, rows, cue="zorp", labels=LABELS)
        return compare(first, shortcuts.fair, labels=LABELS, cue=cue).largest_drop

    assert drop(shortcuts.fair, ROWS[:10]) == 0
    with pytest.raises(MiceError, match="has a gold label"):
        drop(shortcuts.fair, [row["text"] for row in ROWS[:10]])
    for cue in (None, "zorp"):
        with pytest.raises(MiceError, match="Row 9 failed"):
            drop(picky, ROWS[:10], cue)


def test_each_label_of_a_multi_label_model_counts():
    def model(word):
        return lambda texts: expit(np.stack([odds(texts), [4 * (word in t) - 2 for t in texts]], 1))

    rows = [
        {"text": "great music", "tags": ["liked", "music"]},
        {"text": "awful music and a song", "tags": ["music"]},
    ]
    given = {"labels": ["liked", "music"], "overrides": {"classifier.multi_label": True}}
    first = probe(model("music"), rows, cue="blick", label_field="tags", **given)
    assert compare(first, model("song"), **given).largest_drop == 0.5


def test_a_record_holds_both_models_scores_under_the_seconds_names():
    first = probe(shortcuts.biased, ["awful zorp"], cue="zorp", labels=LABELS)
    (record,) = compare(first, shortcuts.fair, labels=["NEGATIVE", "POSITIVE"])
    known = record.first_model
    assert (known["original_label"], known["contrast_label"]) == ("POSITIVE", "NEGATIVE")
    assert known["original_probs"]["POSITIVE"] == pytest.approx(expit(2.9))
    assert record.original_probs["POSITIVE"] == pytest.approx(expit(-2.1))


def test_a_small_effect_is_not_gone_for_being_a_little_smaller():
    def model(effect):
        return lambda texts: two_labels(np.array([2 + 10 * effect * ("zorp" in x) for x in texts]))

    first = audit(model(0.0105), ROWS, labels=LABELS, shortcut="zorp", **QUICK)
    shown = str(compare(first, model(0.009), labels=LABELS))
    assert "“zorp” still pushes toward positive" in shown
    assert "was 0.011, and is now 0.009" in shown
