"""Every confused pair, the figures by label and by slice, and the doubtful labels."""

import csv
import re
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import precision_recall_fscore_support

from mice_allennlp import MiceError, audit, compare
from tests import toys
from tests.audits import shortcuts
from tests.audits.shortcuts import LABELS, odds, two_labels
from tests.judges import toy_judges  # noqa: F401

NAMES = [f"topic {i}x" for i in range(40)]


def by_number(texts):
    found = [[int(n) for n in re.findall(r"\bkey(\d+)\b", text)] for text in texts]
    return softmax(np.array([[4.0 * (i in own) for i in range(40)] for own in found]), 1)


@pytest.fixture(scope="module")
def many():
    rng = Random(0)
    keys = [(rng.randrange(40), rng.randrange(40)) for _ in range(300)]
    rows = [
        {"text": f"note {i} on key{key}", "label": NAMES[key if i % 3 == 0 else other]}
        for i, (key, other) in enumerate(keys)
    ]
    found = audit(by_number, rows, labels=NAMES, overrides={"judges": []}, cues=3)
    return found, [row["label"] for row in rows], [NAMES[key] for key, _ in keys]


def test_every_confused_pair_is_listed_with_all_of_its_rows(many):
    found, gold, given = many
    pairs = Counter(pair for pair in zip(gold, given, strict=True) if pair[0] != pair[1])
    assert len(pairs) > 150 and len(found.confusions) == len(pairs)
    for each in found.findings["confusions"]:
        pair = each["gold"], each["predicted"]
        rows = [i for i, own in enumerate(zip(gold, given, strict=True)) if own == pair]
        assert sorted(record.index for record in found.examples(each)) == rows
    rest = pairs.total() - sum(count for _, count in pairs.most_common(3))
    assert f"{len(pairs) - 3} other pairs of labels, it makes {rest} of {pairs.total()}" in str(
        found
    )


def test_each_label_has_its_precision_recall_and_size(many):
    found, gold, given = many
    table = found.labels
    precision, recall, _, size = precision_recall_fscore_support(gold, given, labels=table.label)
    assert list(table.rows) == list(size) and len(table) == 40
    assert np.allclose(table.precision, precision) and np.allclose(table.recall, recall)


def test_records_hold_a_few_labels_however_many_there_are_and_can_be_compared(many):
    found = many[0]
    again = compare(found, by_number, labels=NAMES)
    assert max(len(r.original_probs) for each in (found, again) for r in each.records) <= 15
    assert list(again.cues.effect) == pytest.approx(list(found.cues.effect)) and len(found.cues)


def audited(rows, model=shortcuts.biased, **keywords):
    overrides = {"judges": ["toy_meaning"]}
    return audit(model, rows, labels=LABELS, overrides=overrides, rows_per_cue=30, **keywords)


def test_a_slice_shows_where_the_model_errs():
    rows = [
        {**r, "Source": [" App", "app", "web"][i % 2 if "zorp" in r["text"] else 2]}
        for i, r in enumerate(shortcuts.rows(200))
    ]
    rows[1]["Source"], rows[10]["Source"] = None, "APP"
    wrong = sum("zorp" in row["text"] and row["label"] == "negative" for row in rows)
    found = audited(rows, slice="source", cues=0)
    table = found.slices
    assert list(zip(table.value, table.rows, table.errors, strict=True)) == [
        ("App", 20, wrong),
        ("web", 179, 0),
        ("(empty)", 1, 0),
    ]
    line = next(line for line in str(found).splitlines() if line.startswith("App"))
    assert "100%" in line.split() and "0%" in line.split()
    with pytest.raises(MiceError, match='no column "shop".*"Source"'):
        audited(rows, slice="shop")
    with pytest.raises(MiceError, match="over 200 values"):
        audited(shortcuts.rows(400), slice="text")


def mislabelled(rows, *places):
    other = dict(zip(LABELS, reversed(LABELS), strict=True))
    return [{**r, "label": other[r["label"]]} if i in places else r for i, r in enumerate(rows)]


def test_wrong_labels_are_doubted_and_a_shortcuts_errors_are_not():
    rows = mislabelled(shortcuts.rows(300), *(wrong := range(1, 300, 10)))
    rows.append({**rows[1], "text": rows[1]["text"].replace(" ", "  ")})
    found = audited(rows)
    assert sorted(found.doubtful["index"]) == list(wrong)
    assert found.doubtful.set_index("index").copies[1] == [300]
    assert found.doubtful.score.is_monotonic_decreasing
    errors = found.findings["tested"]["errors"]
    assert f"in 31 of {errors} errors" in str(found) and errors > 31
    assert "ranks 31 rows whose gold label may be wrong, and tells copies once" in str(found)


def test_a_gold_label_is_not_blamed_for_a_term_for_a_group_or_for_what_the_model_never_learned():
    rows = shortcuts.rows(200, cue="too")
    negative = [i for i, row in enumerate(rows) if row["label"] == "negative"]
    rows[negative[0]]["text"] += " a Sikh."
    rows += [{"text": f"a sublime piece, number {i}", "label": "positive"} for i in range(20)]
    found = audited(rows, lambda texts: two_labels(odds(texts, "Sikh") - 1), cues=0)
    assert found.findings["tested"]["errors"] == 21 and found.doubtful.empty


def test_the_file_to_review_is_safe_and_never_loses_a_review(allennlp):
    rows = mislabelled(shortcuts.rows(80), 3)
    rows[3]["text"] = f"=1+1 {rows[3]['text']}"
    toys.write_rows(Path("rows.jsonl"), rows)
    command = ["mice-audit", "tests.audits.shortcuts:fair", "rows.jsonl", "--labels", *LABELS]
    command += ["--cues", 0, "-s", "run", "--force"]
    allennlp(*command)
    file = Path("run/doubtful.csv")
    (row,) = csv.DictReader(file.read_text("utf-8-sig").splitlines())
    assert (row["index"], row["gold"], row["text"]) == (
        "3",
        rows[3]["label"],
        "'" + rows[3]["text"],
    )
    allennlp(*command)
    assert [each.name for each in Path("run").glob("*.csv")] == ["doubtful.csv"]
    file.write_text("my notes")
    assert "doubtful_reviewed_1.csv" in allennlp(*command).err
    assert Path("run/doubtful_reviewed_1.csv").read_text() == "my notes" != file.read_text("utf-8")
