"""What release 1 stored works with every later release."""

import csv
import json
import shutil
from operator import itemgetter
from pathlib import Path

import pytest

from mice_allennlp import Explanations
from tests import toys

HERE = Path(__file__).parent
TUNING = '{"language_model": "gpt", "stage1.model.model_name": "t5"}'
NO_JUDGES = '{"judges": []}'
FINISHED = ["mice", "bert", "rows.jsonl", "-s", "finished"]
HALF = ["mice", "bag.tar.gz", "rows.jsonl", "-s", "half"]
HALF_OPTIONS = [
    *("--editor", "finished/editor/model.tar.gz", "--protect", "film", "--seed", 3),
    *("-o", '{"language_model": "gpt", "searcher.alternatives": 1}'),
]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(HERE / "stored", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("options", [["--train-data", "train.jsonl", "-o", TUNING], []])
def test_the_finished_run_has_nothing_left_to_do(allennlp, options):
    files = [Path("finished/edits.jsonl"), Path("finished/editor/model.tar.gz")]
    before = [file.read_bytes() for file in files]
    figures = json.loads(Path("finished/metrics.json").read_text())
    Path("finished/metrics.json").unlink()
    for _ in range(2):
        done = allennlp(*FINISHED, *options)
        assert done.status == 0 and "6 of 6 rows are done" in done.err
        assert [file.read_bytes() for file in files] == before
    assert json.loads(Path("finished/metrics.json").read_text()).items() >= figures.items()


def assert_has_the_settings_of_half(folder):
    """It protected a word and asked for an alternative. Release 1 had no judges."""
    records = Explanations.open(folder)
    assert [r.original for r in records] == [r["text"] for r in toys.read_rows(Path("rows.jsonl"))]
    assert all(r.flipped and r.verdict is None for r in records)
    assert all(r.edited.count("film") >= r.original.count("film") for r in records)
    assert any(r.alternatives for r in records[3:])


@pytest.mark.parametrize("options", [HALF_OPTIONS, []])
def test_the_half_finished_run_keeps_its_rows_and_goes_on_with_its_settings(allennlp, options):
    whole_lines = Path("half/edits.jsonl").read_bytes().rpartition(b"\n")[0]
    done = allennlp(*HALF, *options)
    assert done.status == 0 and "3 of 6 rows are done" in done.err
    assert Path("half/edits.jsonl").read_bytes().startswith(whole_lines)
    assert_has_the_settings_of_half("half")
    keys = itemgetter("original_label", "contrast_label", "status")
    ours, theirs = map(toys.read_rows, (Path("half/edits.jsonl"), Path("half_when_whole.jsonl")))
    assert list(map(keys, ours)) == list(map(keys, theirs))


def test_a_stored_run_still_notices_another_model_or_setting(allennlp):
    assert "seed (3, now 4)" in allennlp(*HALF, "--seed", 4).err
    config = Path("bert/config.json")
    config.write_text(config.read_text().replace('"gelu"', '"relu"'))
    refused = allennlp(*FINISHED, "--train-data", "train.jsonl", "-o", TUNING, "-o", NO_JUDGES)
    assert refused.status == 1 and "classifier (its contents)" in refused.err


@pytest.mark.parametrize("folder, rows", [("finished", 6), ("half", 3)])
def test_both_are_reported(allennlp, folder, rows):
    Path(folder, "report.html").unlink(missing_ok=True)
    assert allennlp("mice-report", folder, "--csv", "table.csv").status == 0
    with open("table.csv", encoding="utf-8-sig", newline="") as table:
        assert [row["index"] for row in csv.DictReader(table)] == list("012345"[:rows])
    assert Path(folder, "report.html").read_text("utf-8").count("<article") == rows


def test_a_stored_config_sets_up_a_new_run(allennlp):
    assert allennlp(*HALF[:-1], "again", "--config", "half/config.json").status == 0
    assert_has_the_settings_of_half("again")
