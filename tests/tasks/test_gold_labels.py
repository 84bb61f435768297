"""Gold labels as annotation tools and the `datasets` library write them."""

import json
import pickle
import re
import shlex
from pathlib import Path

import datasets
import pytest

from mice_allennlp import MiceError
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.tasks import ClassificationTask
from mice_allennlp.tasks.case import Case
from mice_allennlp.tasks.python_rows import as_rows
from tests import toys


def gold(row, labels=("bad", "good"), **settings):
    task, row = ClassificationTask(["text"], list(labels), **settings), {"text": "fine", **row}
    case = Case.read(task, row)
    return case.gold_labels if task.multi_label else case.gold_label


@pytest.mark.parametrize(
    "row, one, many",
    [
        ({"label": "good", "answer": "accept"}, "good", {"good"}),
        ({"label": "good", "answer": "reject"}, None, None),
        ({"Label": "other", "Answer": "Ignore"}, None, None),
        ({"answer": "accept"}, None, None),
        ({"accept": ["good"], "label": "Which?", "answer": "accept"}, "good", {"good"}),
        ({"accept": ["good"], "answer": "ignore"}, None, None),
        ({"accept": [], "answer": "accept"}, None, set()),
        ({"answer": "good"}, "good", {"good"}),
        ({"label": ["Good"]}, "good", {"good"}),
        ({"label": []}, None, set()),
        ({"label": ["good", "bad"]}, None, {"good", "bad"}),
        ({"label": "good#bad"}, None, {"good", "bad"}),
        ({"label": "['good']"}, "good", {"good"}),
        ({"labels": "good"}, "good", {"good"}),
        ({"labels": [1, 0]}, "bad", {"bad"}),
    ],
)
def test_a_gold_label_is_what_the_annotator_chose(row, one, many):
    assert gold(row) == one and gold(row, multi_label=True) == many


def test_a_named_label_field_is_rejected_too_but_a_model_may_have_the_label_reject():
    assert gold({"tag": "good", "answer": "reject"}, label_field="tag") is None
    assert gold({"answer": "reject"}, ["accept", "reject"]) == "reject"
    assert gold({"label": "accept", "answer": "reject"}, ["accept", "reject"]) is None


def test_an_accent_matches_however_it_is_encoded():
    assert (
        gold({"cate\u0301gorie": "Ne\u0301gatif"}, ["négatif"], label_field="catégorie")
        == "négatif"
    )


def test_a_model_may_have_a_label_that_otherwise_means_none():
    assert gold({"label": "NA"}, ["EU", "NA"]) == "NA"


def test_a_missing_score_is_not_below_the_threshold():
    assert [gold({"label": x}, threshold=3) for x in ("NaN", "-1", "4")] == [None, "bad", "good"]


def test_an_unknown_label_in_a_list_is_named():
    with pytest.raises(MiceError, match='unknown label "odd"'):
        gold({"label": ["good", "odd"]})


def test_a_column_of_other_labels_does_not_stop_a_run(caplog):
    assert gold({"labels": [[0, 4, "PERSON"]]}) is None
    assert 'no gold label from "labels"' in caplog.text


def labelled(feature, values):
    table = {"text": ["a great film"] * len(values), "labels": values}
    return datasets.Dataset.from_dict(table).cast_column("labels", feature)


@pytest.mark.parametrize(
    "names, labels, label_map, expected",
    [
        (["good", "bad"], ["bad", "good"], {}, ["good", "bad"]),
        (["neg", "pos"], ["0", "1"], {}, ["0", "1"]),
        (["neg", "pos"], ["LABEL_0", "LABEL_1"], {"0": "LABEL_0", "1": "LABEL_1"}, None),
        (["neg", "pos"], ["LABEL_0", "LABEL_1"], {"neg": "LABEL_0", "pos": "LABEL_1"}, None),
        (["good", "bad"], ["bad", "good"], {"0": "bad", "1": "good"}, None),
        (["1", "2", "3"], ["1", "2", "3"], {}, ["1", "2"]),
        (["1", "2", "3"], ["0", "1", "2"], {}, ["0", "1"]),
    ],
)
def test_class_labels_go_by_the_names_or_the_numbers_that_the_model_has(
    tmp_path, names, labels, label_map, expected
):
    dataset = labelled(datasets.ClassLabel(names=names), [0, 1, -1])
    dataset.to_parquet(tmp_path / "a.parquet")
    # Workers get their rows pickled.
    from_file = pickle.loads(pickle.dumps([row for _, row in RowSource(f"{tmp_path}/a.parquet")]))
    for rows in (from_file, as_rows(dataset), as_rows(dataset.with_format("torch"))):
        found = [gold(row, labels, label_map=label_map) for row in rows]
        assert found == [*(expected or labels), None]


@pytest.mark.parametrize("labels", [["bad", "good"], ["0", "1"]])
def test_a_list_of_class_labels_is_no_list_of_flags(labels):
    dataset = labelled(datasets.Sequence(datasets.ClassLabel(names=["bad", "good"])), [[0, 1]])
    assert gold(as_rows(dataset)[0], labels, multi_label=True) == set(labels)


def test_a_run_over_a_datasets_file_records_the_names(mice, tmp_path):
    names = datasets.ClassLabel(names=["positive", "negative"])
    labelled(names, [1, 0]).to_parquet(tmp_path / "a.parquet")
    assert mice(tmp_path / "a.parquet", "--contrast", "gold").status == 0
    records = toys.read_rows(Path("run/edits.jsonl"))
    assert [record["input"]["labels"] for record in records] == ["negative", "positive"]
    assert [record["gold_label"] for record in records] == ["NEGATIVE", "POSITIVE"]


def test_the_advice_for_an_unknown_label_survives_the_shell(mice, tmp_path):
    data = toys.write_rows(tmp_path / "a.jsonl", [{"text": "great", "label": ["it's $5.0"]}])
    flag, setting = shlex.split(re.search(r"map it: (.*)\.", mice(data).err)[1])
    assert flag == "-o"
    assert mice(data, settings=json.loads(setting.replace("LABEL", "positive"))).status == 0
    assert toys.read_rows(Path("run/edits.jsonl"))[0]["gold_label"] == "POSITIVE"
