"""No file is replaced unasked, and an input or a run's own file never is."""

import json
import os
import shutil
from pathlib import Path

import pytest

from mice_allennlp import Explanations, MiceError, compare, probe
from tests import toys
from tests.reports.records import flip, write_run

LABELS = ["negative", "positive"]
MODEL = ["tests.toys:counting", "--labels", *LABELS]
DATA = "id,text,label\n1,he is great,positive\n"


def as_release_2(*folders):
    for file in (Path(folder, "run.json") for folder in folders):
        state = json.loads(file.read_text()) | {"format_version": 1}
        newer = ("inputs", "first_run", "label_field", "label_map")
        file.write_text(json.dumps({key: state[key] for key in state if key not in newer}))


@pytest.fixture
def probed(allennlp):
    Path("d.csv").write_text(DATA)
    Path("words.json").write_text('{"good": ["great"], "bad": ["awful"]}')
    options = ["--swap", "words.json", "-s", "p"]
    assert allennlp("mice-probe", MODEL[0], "d.csv", *MODEL[1:], *options).status == 0


@pytest.fixture
def refused(allennlp):
    def check(folder, file):
        before = Path(file).read_bytes()
        for flag in ("--csv", "--export"):
            outcome = allennlp("mice-report", folder, flag, file, "--force")
            assert outcome.status == 1 and "Name another file" in outcome.err
        with pytest.raises(MiceError, match="Name another file"):
            Explanations.open(folder)[:1].export(file, force=True)
        assert Path(file).read_bytes() == before

    return check


@pytest.mark.parametrize("is_old", [False, True])
def test_an_input_is_never_replaced(allennlp, probed, refused, monkeypatch, is_old):
    allennlp("mice-compare", "p", *MODEL)
    if is_old:
        as_release_2("p", "p_compared")
    os.symlink("d.csv", "soft.csv")
    os.link("d.csv", "hard.csv")
    os.symlink(".", "here")
    Explanations.open("p").save("saved")
    for file in ("d.csv", "soft.csv", "hard.csv", "here/d.csv", "words.json"):
        refused("p", file)
    for folder in ("p_compared", "saved"):
        refused(folder, "d.csv")
    monkeypatch.chdir("p")
    refused(".", "../d.csv")


@pytest.mark.parametrize("is_old", [False, True])
def test_an_input_is_known_after_a_move(probed, refused, is_old):
    if is_old:
        as_release_2("p")
    Path("elsewhere").mkdir()
    shutil.move("d.csv", "elsewhere")
    refused("p", "elsewhere/d.csv")


def test_an_old_comparison_that_has_lost_its_first_run_replaces_nothing(allennlp, probed, refused):
    allennlp("mice-compare", "p", *MODEL)
    as_release_2("p_compared")
    shutil.rmtree("p")
    refused("p_compared", "d.csv")


def test_no_runs_own_file_is_replaced_or_made(allennlp, probed, refused):
    other = write_run(Path("other"), [flip("good", "bad")])
    assert allennlp("mice-report", "p", "--export", other / "decisions.jsonl").status == 1
    assert not (other / "decisions.jsonl").exists()
    (other / "decisions.jsonl").write_text("a review\n")
    os.symlink(other / "decisions.jsonl", "link.jsonl")
    for file in ("p/edits.jsonl", "p/run.json", "other/decisions.jsonl", "link.jsonl"):
        refused("p", file)


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("flag", ["--csv", "--export"])
def test_another_file_is_replaced_only_by_force(allennlp, probed, flag, is_old):
    if is_old:
        as_release_2("p")
    Path("out.csv").write_text("mine")
    outcome = allennlp("mice-report", "p", flag, "out.csv")
    assert outcome.status == 1 and "pass --force" in outcome.err
    assert Path("out.csv").read_text() == "mine"
    assert allennlp("mice-report", "p", flag, "out.csv", "--force").status == 0
    assert "he is awful" in Path("out.csv").read_text("utf-8")


def test_the_table_and_the_export_cannot_share_a_file(allennlp, probed):
    assert allennlp("mice-report", "p", "--csv", "out.csv", "--export", "./out.csv").status == 1
    assert not Path("out.csv").exists()


def test_python_replaces_no_more_than_the_command(probed):
    found = probe(toys.counting, ["great"], swap="words.json", labels=LABELS)
    found.export("out.jsonl")
    with pytest.raises(MiceError, match="force=True"):
        found.export("out.jsonl")
    found.export("out.jsonl", other_labels="contrast", force=True)
    assert toys.read_rows(Path("out.jsonl")) == [{"text": "awful", "label": "negative"}]
    for records, file in (
        (found, "words.json"),
        (compare("p", toys.counting, labels=LABELS), "d.csv"),
    ):
        with pytest.raises(MiceError, match="an input of the run"):
            records.export(file, force=True)
    Path("review").mkdir()
    Path("review/decisions.jsonl").write_text("a review\n")
    with pytest.raises(MiceError, match="already"):
        found.save("review")
