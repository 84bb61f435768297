"""What an export holds: which rows, with which labels, and every value as the input has it."""

import csv
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest

from mice_allennlp import Explanations, MiceError, probe
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.store.decisions import Decision
from mice_allennlp.store.stored_run import StoredRun
from tests import toys
from tests.reports.records import flip, write_run

SUFFIXES = ["jsonl", "json", "csv", "tsv", "parquet", "xlsx"]
LABELS = ["negative", "positive"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(tmp_path):
    def record(number, verdict, stars="pos", **more):
        row = {"n": f"n{number}", "Review": f"good {number}", "Label": stars}
        gold = {"pos": "positive", "neg": "negative"}[stars]
        fields = {"input": row, "field": "Review", "gold_label": gold, "verdict": verdict}
        return flip(row["Review"], f"bad {number}", **fields, **more)

    records = [
        record(0, "brittle"),
        record(1, "meaningful"),
        record(2, "meaningful", reader_label="positive"),
        record(3, "brittle"),
        record(4, None, "neg", status="not_flipped"),
        record(5, "brittle", reader_label="negative"),
        record(6, "meaningful", reader_label="positive"),
        record(7, "meaningful", reader_label="negative"),
    ]
    decisions = StoredRun(write_run(tmp_path / "run", records)).decisions()
    decisions.make(records[2], Decision("accepted", "negative", "poor 2"))
    decisions.make(records[3], Decision("rejected"))
    decisions.make(records[7], Decision(text="fine 7"))


def test_a_label_comes_from_a_person_or_a_reader_of_that_very_text(allennlp, run):
    outcome = allennlp("mice-report", "run", "--export", "rows.jsonl")
    assert toys.read_rows(Path("rows.jsonl")) == [
        {"n": "n0", "Review": "bad 0", "Label": None},
        {"n": "n1", "Review": "bad 1", "Label": None},
        {"n": "n2", "Review": "poor 2", "Label": "neg"},
        {"n": "n5", "Review": "bad 5", "Label": "neg"},
        {"n": "n6", "Review": "bad 6", "Label": "pos"},
        {"n": "n7", "Review": "fine 7", "Label": None},
    ]
    assert "3 of the 6 exported rows have no label" in outcome.err


@pytest.mark.parametrize(
    "options, expected",
    [
        ("--verdict brittle", {"n0": None, "n5": "neg"}),
        ("--accepted", {"n2": "neg"}),
        ("--verdict brittle --other-labels keep", {"n0": "pos", "n5": "neg"}),
        (
            "--verdict meaningful --other-labels contrast",
            {"n1": "neg", "n2": "neg", "n6": "pos", "n7": "neg"},
        ),
    ],
)
def test_choosing_what_to_export(allennlp, run, options, expected):
    allennlp("mice-report", "run", "--export", "out.jsonl", *options.split())
    assert {row["n"]: row["Label"] for row in toys.read_rows(Path("out.jsonl"))} == expected


def swapped(rows, labels=LABELS, **overrides):
    words = {"good": ["great"], "bad": ["awful"]}
    return probe(toys.counting, rows, swap=words, labels=labels, overrides=overrides)


@pytest.mark.parametrize(
    "cells, labels, overrides, expected",
    [
        ([1, 1], ["0", "1"], {}, [0, 0]),
        (["1", "1"], ["0", "1"], {}, ["0", "0"]),
        ([1.0, 1.0], ["0", "1"], {}, [0.0, 0.0]),
        ([True, True], ["False", "True"], {}, [False, False]),
        ([1, None], LABELS, {"task.label_map": {"0": "negative", "1": "positive"}}, [0, 0]),
        ([1, 1], LABELS, {"task.label_map": {"1": "positive"}}, ["negative", "negative"]),
        (["POSITIVE", ""], LABELS, {}, ["NEGATIVE", "NEGATIVE"]),
        ([["positive"], []], LABELS, {}, [["negative"], ["negative"]]),
    ],
)
def test_a_label_that_no_row_has_takes_the_columns_type(cells, labels, overrides, expected):
    found = swapped([{"text": "great", "label": cell} for cell in cells], labels, **overrides)
    found.export("out.parquet", other_labels="contrast")
    assert repr(pyarrow.parquet.read_table("out.parquet")["label"].to_pylist()) == repr(expected)


def test_a_label_of_prodigys_is_replaced_where_it_stands_and_not_left_rejected():
    rows = [
        {"text": "great", "accept": ["positive"], "answer": "accept"},
        {"text": "so great", "accept": ["negative"], "answer": "reject"},
    ]
    for name, labels, answers in [
        ("contrast", [["negative"], ["negative"]], ["accept", "accept"]),
        ("keep", [["positive"], ["negative"]], ["accept", "reject"]),
        (None, [None, None], ["accept", "reject"]),
    ]:
        swapped(rows).export("out.jsonl", other_labels=name, force=True)
        found = toys.read_rows(Path("out.jsonl"))
        assert [row["accept"] for row in found] == labels
        assert [row["answer"] for row in found] == answers


@pytest.mark.parametrize(
    "cell, contrast, expected",
    [
        (["rude"], "spam", ["rude", "spam"]),
        (["rude", "spam"], "not spam", ["rude"]),
        ("rude; spam", "not rude", "spam"),
        ("rude#spam", "not rude", "spam"),
        ("['rude']", "spam", '["rude", "spam"]'),
        ([1, 0], "spam", [1, 1]),
        ({"choices": ["rude", "spam"]}, "not spam", "rude"),
        ('{"choices": ["rude"]}', "spam", {"choices": ["rude", "spam"]}),
    ],
)
def test_a_multi_label_row_keeps_its_other_labels(cell, contrast, expected):
    scores = {"rude": 0.5, "spam": 0.5}
    row = {"input": {"text": "a", "labels": cell}, "field": "text"}
    record = flip("a", "b", contrast, original_probs=scores, thresholds=scores, **row)
    Explanations([record]).export("out.jsonl", other_labels="contrast")
    assert toys.read_rows(Path("out.jsonl")) == [{"text": "b", "labels": expected}]


def test_a_label_with_a_comma_is_one_label_to_the_export_as_to_the_task():
    scores = {"rude, or worse": 0.5, "spam": 0.5}
    row = {"input": {"text": "a", "labels": "rude, or worse"}, "field": "text"}
    record = flip("a", "b", "not rude, or worse", original_probs=scores, thresholds=scores, **row)
    Explanations([record]).export("out.jsonl", other_labels="contrast")
    assert toys.read_rows(Path("out.jsonl")) == [{"text": "b", "labels": ""}]


@pytest.mark.parametrize("cells, expected", [([1, 0], [0, 1]), ([5, 1], LABELS)])
def test_a_column_of_scores_lends_no_score_to_an_edit(cells, expected):
    records = [
        flip(gold, "b", contrast, input={"text": gold, "label": cell}, gold_label=gold)
        for cell, gold, contrast in zip(cells, LABELS[::-1], LABELS, strict=True)
    ]
    for record in records:
        record.field, record.original_value = "text", 0.7
    Explanations(records).export("out.jsonl", other_labels="contrast")
    assert [row["label"] for row in toys.read_rows(Path("out.jsonl"))] == expected


TEXTS = ["a\r\nb\rc\n", "file_x0041_name", "_x005F_x0041_x0042_", "=1+1", ' "é"\t😀 ', "\x1b[0m"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_value_reads_back_as_it_was(suffix):
    rows = [
        {"": i, "id": 9007199254740993 + i, "text": f"great {t}", "note": t, "p": 0.1 + 0.2}
        for i, t in enumerate(TEXTS)
    ]
    swapped(rows).export(f"out.{suffix}")
    expected = [{**row, "text": f"awful {row['note']}"} for row in rows]
    if suffix in ("csv", "tsv"):
        expected[3]["note"] = "'=1+1"
    if suffix in ("csv", "tsv", "xlsx"):
        expected = [{key: str(value) for key, value in row.items()} for row in expected]
    assert [row for _, row in RowSource(f"out.{suffix}")] == expected


def test_a_workbook_is_right_for_other_programs_too():
    rows = [{"id": 9007199254740993, "text": "great\r\nfilm", "note": "=1+1", "label": 1}]
    swapped(rows, ["0", "1"]).export("out.xlsx", other_labels="contrast")
    cells = openpyxl.load_workbook("out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        *[("9007199254740993", "s"), ("awful\r\nfilm", "s"), ("=1+1", "s"), (0, "n")]
    ]


def test_parquet_holds_as_text_what_none_of_its_types_holds():
    rows = [{"text": "great", "a": a, "b": b} for a, b in [(2**64 - 1, 2**70), (1, "x")]]
    swapped(rows).export("out.parquet")
    table = pyarrow.parquet.read_table("out.parquet").to_pydict()
    assert (table["a"], table["b"]) == ([2**64 - 1, 1], [str(2**70), "x"])


def test_a_columns_type_suits_its_last_row_too():
    rows = [{"text": "a", "size": 1, "id": 1, "late": None} for _ in range(2500)]
    rows[-1] = {"text": "a", "size": 1.5, "id": "x", "late": [1], "new": True}
    Explanations(flip("a", "b", input=row, field="text") for row in rows).export("out.parquet")
    first, *others, last = pyarrow.parquet.read_table("out.parquet").to_pylist()
    assert repr(first) == repr({"text": "b", "size": 1.0, "id": "1", "late": None, "new": None})
    assert last == {**rows[-1], "text": "b"} and len(others) == 2498


def test_a_text_too_long_for_a_cell_leaves_no_workbook():
    with pytest.raises(MiceError, match="longer than a cell"):
        swapped([{"text": "great", "note": "y" * 40_000}]).export("out.xlsx")
    assert not [*Path().iterdir()]


def test_a_data_frames_index_comes_through_a_run(allennlp):
    pd.DataFrame({"text": ["great"], "label": ["positive"]}, index=[7]).to_csv("d.csv")
    Path("words.json").write_text(json.dumps({"good": ["great"], "bad": ["awful"]}))
    model = ["tests.toys:counting", "d.csv", "--labels", *LABELS]
    allennlp("mice-probe", *model, "--swap", "words.json", "-s", "p")
    allennlp("mice-report", "p", "--export", "out.csv")
    lines = Path("out.csv").read_text().splitlines()
    assert list(csv.reader(lines)) == [["", "text", "label"], ["7", "awful", ""]]


FORMULAS = [
    *("=1+1", "=name", " =A1", "\ufeff=A1", "＝A1", "+A1", "-2+3", "-A1&B1", '+"a"&"b"', "@A1"),
    *("@SUM(1,2)", "+SUM (1,2)", '-a LEN("b")', "-1+prog|' x'!A0", "+[book.xlsx]Sheet!A1"),
    "+SUM(1;2)",
]
PROSE = [
    *("@user thanks", "@user thanks!! (really)", "@user1 see you at 5", "-1", "+1", "-0.5"),
    *("-1e-05", "-5%", "+1 agreed", "- a point", ":)", "-", "-_-", "--", "a = f(b)", "so;-)"),
    *("a list:\n- one\n- two", "title\n====="),
]
# Where cells end at a semicolon or a tab, each of these holds a second cell.
INSIDE = {"a;=LEN(A1)": "a;'=LEN(A1)", "a\t=1+1": "a\t'=1+1", "a\n@SUM(1)": "a\n'@SUM(1)"}


@pytest.mark.parametrize("suffix, delimiter", [("csv", ","), ("tsv", "\t")])
def test_only_what_a_spreadsheet_would_run_is_changed(allennlp, suffix, delimiter):
    texts = [*FORMULAS, *PROSE, *INSIDE]
    rows = [flip("a", text, input={"text": "a", "=key": -1}, field="text") for text in texts]
    told = allennlp("mice-report", write_run(Path("run"), rows), "--export", f"out.{suffix}").err
    with open(f"out.{suffix}", encoding="utf-8", newline="") as file:
        header, *found = csv.reader(file, delimiter=delimiter)
    expected = [*("'" + each for each in FORMULAS), *PROSE, *INSIDE.values()]
    assert header == ["text", "'=key"] and found == [[each, "-1"] for each in expected]
    assert f"{len(FORMULAS) + len(INSIDE) + 1} cells got an apostrophe" in told
    assert ".jsonl, .json, .parquet and .xlsx" in told


def exported(columns, labels=LABELS, **options):
    """Of six rows that the model takes for the second label, and six for the first."""
    texts = ["great"] * 6 + ["awful"] * 6
    rows = [{"text": t, **{k: v[i // 6] for k, v in columns.items()}} for i, t in enumerate(texts)]
    swapped(rows, labels).export("out.jsonl", **{"other_labels": "contrast", **options})
    return toys.read_rows(Path("out.jsonl"))[0]


@pytest.mark.parametrize(
    "columns, labels",
    [
        ({"topic": ["Positive", "Negative"]}, LABELS),
        ({"topic": [["positive"], ["negative"]]}, LABELS),
        ({"topic": [1, 0]}, ["0", "1"]),
        ({"label": ["positive", "negative"], "topic": ["positive", "negative"]}, LABELS),
        ({"positive": [1, 0]}, LABELS),
    ],
)
def test_another_column_with_the_old_label_is_left_out(columns, labels, caplog):
    row = exported({**columns, "shop": ["a", "a"]}, labels)
    assert row == {"text": "awful", "label": labels[0], "shop": "a"}
    assert (
        f'Left out, for holding the labels from before the edit: "{[*columns][-1]}"' in caplog.text
    )


@pytest.mark.parametrize(
    "columns, labels, is_told",
    [
        ({"topic": ["P", "N"]}, LABELS, True),
        ({"topic": ["P", "P"]}, LABELS, True),
        ({"label": ["positive", "negative"], "topic": [5, 1]}, LABELS, True),
        ({"label": ["1", "0"], "topic": [1, 1]}, ["0", "1"], False),
    ],
)
def test_a_column_that_may_tell_the_old_label_is_kept_and_named(columns, labels, is_told, caplog):
    assert exported(columns, labels)["topic"] == columns["topic"][0]
    assert ('may tell the label from before the edit: "topic"' in caplog.text) == is_told


def test_rows_that_keep_their_labels_keep_every_column():
    row = exported({"topic": ["Positive", "Negative"]}, other_labels="keep")
    assert row == {"text": "awful", "topic": "Positive"}


def test_the_advised_flag_puts_the_new_labels_in_the_users_column(allennlp):
    swapped([{"text": "great", "topic": "Positive"}]).save("run")
    command = "mice-report", "run", "--export", "out.jsonl", "--other-labels", "contrast"
    assert "pass --label-field topic." in allennlp(*command).err
    assert allennlp(*command, "--label-field", "topic", "--force").err == ""
    assert toys.read_rows(Path("out.jsonl")) == [{"text": "awful", "topic": "Negative"}]
    with pytest.raises(MiceError, match='read its labels from "label"'):
        swapped([{"text": "great", "label": "positive"}]).export("o.jsonl", label_field="topic")
