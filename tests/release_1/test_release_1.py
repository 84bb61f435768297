"""What release 1 stored works with every later release."""

import csv
import json
import shutil
from operator import itemgetter
from pathlib import Path

import pytest

from tests import toys

HERE = Path(__file__).parent
TUNING = '{"language_model": "gpt", "stage1.model.model_name": "t5"}'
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


@pytest.mark.parametrize("options", [HALF_OPTIONS, []])
def test_the_half_finished_run_ends_with_the_edits_of_release_1(allennlp, options):
    done = allennlp(*HALF, *options)
    assert done.status == 0 and "3 of 6 rows are done" in done.err
    ours, theirs = (
        [(r["changes"], [a["edited"] for a in r["alternatives"]]) for r in toys.read_rows(path)]
        for path in (Path("half/edits.jsonl"), Path("half_when_whole.jsonl"))
    )
    assert ours == theirs


def test_a_stored_run_still_notices_another_model_or_setting(allennlp):
    assert "seed (3, now 4)" in allennlp(*HALF, "--seed", 4).err
    config = Path("bert/config.json")
    config.write_text(config.read_text().replace('"gelu"', '"relu"'))
    refused = allennlp(*FINISHED, "--train-data", "train.jsonl", "-o", TUNING)
    assert refused.status == 1 and "classifier (its contents)" in refused.err


@pytest.mark.parametrize("folder, rows", [("finished", 6), ("half", 3)])
def test_both_are_reported(allennlp, folder, rows):
    Path(folder, "report.html").unlink(missing_ok=True)
    assert allennlp("mice-report", folder, "--csv", "table.csv").status == 0
    with open("table.csv", encoding="utf-8-sig", newline="") as table:
        assert [row["index"] for row in csv.DictReader(table)] == list("012345"[:rows])
    assert Path(folder, "report.html").read_text("utf-8").count("<article") == rows


def test_a_stored_config_repeats_its_run(allennlp):
    """Not word for word: which words the search picks varies with rounding."""
    assert allennlp(*FINISHED[:-1], "again", "--config", "finished/config.json").status == 0
    ours, theirs = (toys.read_rows(Path(name, "edits.jsonl")) for name in ("again", "finished"))
    same = itemgetter("original", "original_label", "contrast_label", "status", "irreducible")
    assert list(map(same, ours)) == list(map(same, theirs))
    new, old = (json.loads(Path(name, "config.json").read_text()) for name in ("again", "finished"))
    assert all(new[part].items() >= old[part].items() for part in ("searcher", "editor", "masker"))
