"""What a run folder remembers, and what may take its place."""

import json
import shutil
from itertools import permutations
from pathlib import Path

import pytest

from mice_allennlp import Explanations
from mice_allennlp.store.stored_run import StoredRun
from tests import toys

MODEL = ["tests.toys:counting", "--labels", "negative", "positive"]
SETTINGS = {"editor": "toy", "language_model": None, "judges": [], "probes": ["negation"]}
OPTIONS = ["--labels", *MODEL[2:], "--config", "settings.json"]
COMMANDS = {
    "search": ["mice", MODEL[0], "rows.jsonl", *OPTIONS],
    "probe": ["mice-probe", MODEL[0], "rows.jsonl", *OPTIONS],
    "evaluation": ["mice-evaluate", MODEL[0], "rows.jsonl", "edited.jsonl", *OPTIONS],
    "comparison": ["mice-compare", "source", *MODEL],
}


@pytest.fixture(autouse=True)
def source(allennlp):
    toys.write_rows(Path("rows.jsonl"), [{"text": "the film was great."}])
    toys.write_rows(Path("edited.jsonl"), [{"text": "the film was awful."}])
    Path("settings.json").write_text(json.dumps(SETTINGS))
    Path("words.json").write_text('{"a": ["film"], "b": ["plot"]}')
    assert allennlp(*COMMANDS["probe"], "--swap", "words.json", "-s", "source").status == 0


def contents(folder):
    files = [*Path(folder).glob("*.json*"), Path(folder, "report.html")]
    return {file.name: file.read_bytes() for file in files}


def state(folder):
    return json.loads(Path(folder, "run.json").read_text())


def test_only_force_replaces_another_kind_of_run_and_then_nothing_of_it_stays(allennlp):
    for kind, command in COMMANDS.items():
        assert allennlp(*command, "-s", kind).status == 0
    for old, new in permutations(COMMANDS, 2):
        folder = shutil.copytree(old, f"{old}_then_{new}")
        refused = allennlp(*COMMANDS[new], "-s", folder)
        assert refused.status == 1 and f" {old}. " in refused.err and "--force" in refused.err
        assert contents(folder) == contents(old)
        assert allennlp(*COMMANDS[new], "-s", folder, "--force").status == 0
        assert contents(folder).keys() == contents(new).keys() and state(folder) == state(new)


def test_a_comparison_replaces_neither_saved_records_nor_its_source(allennlp):
    allennlp(*COMMANDS["comparison"])
    Explanations.open("source_compared").save("saved")
    before = contents("saved"), contents("source")
    assert allennlp(*COMMANDS["comparison"], "-s", "saved").status == 1
    assert allennlp(*COMMANDS["comparison"], "-s", "source", "--force").status == 1
    assert (contents("saved"), contents("source")) == before


def fails_late(texts):
    if any("plot" in text for text in texts):
        raise ValueError("no plots")
    return toys.counting(texts)


@pytest.mark.parametrize("model", ["missing.tar.gz", f"{__name__}:fails_late"])
def test_a_comparison_that_fails_leaves_the_earlier_one_whole(allennlp, model):
    allennlp(*COMMANDS["comparison"])
    before = contents("source_compared")
    assert allennlp("mice-compare", "source", model, *MODEL[1:]).status == 1
    assert contents("source_compared") == before


def test_the_folder_lists_what_was_read(allennlp, bert, monkeypatch):
    def paths(*names):
        return {str(Path(name).resolve()) for name in names}

    def inputs(folder):
        """The package may lie so far from the run that only its name is kept."""
        found = StoredRun(folder).inputs()
        return {"toys.py" if Path(each).name == "toys.py" else each for each in found}

    read = paths("rows.jsonl", "settings.json", "words.json") | {"toys.py"}
    assert inputs("source") == read
    assert allennlp("mice-probe", MODEL[0], "rows.jsonl", *MODEL[1:], "-s", "source").status == 0
    assert inputs("source") == read
    allennlp(*COMMANDS["evaluation"], "-s", "pairs")
    assert inputs("pairs") == read - paths("words.json") | paths("edited.jsonl")

    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert allennlp("mice-compare", "../source", bert, "-s", "second").status == 0
    assert inputs("second") == read | paths(bert, "../source/edits.jsonl")
