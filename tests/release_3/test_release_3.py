"""What was written against release 3, or stored by it, works with every later release."""

import json
import runpy
import shlex
import shutil
from operator import itemgetter
from pathlib import Path

import pytest

from mice_allennlp import Audit, Explanations
from tests import toys

HERE = Path(__file__).parent
LABELS = ["--labels", "negative", "positive"]
SEARCH = ["mice", "bert", "reviews.csv"]
AUDIT = ["mice-audit", "shop:first", "shop.jsonl", *LABELS, "--include-package", "shop"]
AUDIT_OPTIONS = ["-o", '{"judges": ["shop"]}', "--cues", 6, "--rows-per-cue", 10]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    for release in ("release_1", "release_2", "release_3"):
        shutil.copytree(HERE.parent / release / "stored", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def read(file):
    return json.loads(Path(file).read_text())


def values(file, *keys):
    return list(map(itemgetter(*keys), toys.read_rows(Path(file))))


def outcomes(folder):
    return {cue["text"]: cue["outcome"] for cue in Audit.open(folder).findings["cues"]}


def assert_holds(opened, stored):
    """A later release may add keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(opened[key], value)
    elif isinstance(stored, list):
        for pair in zip(opened, stored, strict=True):
            assert_holds(*pair)
    else:
        assert opened == stored


def test_the_program_runs():
    runpy.run_path(str(HERE / "program.py"), run_name="__main__")
    assert Path("saved_audit/report.html").exists()


@pytest.mark.parametrize(
    "folder, count", [("noted", 6), ("noted_half", 3), ("audited", 194), ("audited_compared", 194)]
)
def test_each_opens_whole_and_is_reported(allennlp, folder, count):
    edits = Path(folder, "edits.jsonl")
    before, opened = edits.read_bytes(), Explanations.open(folder)
    assert len(opened) == count
    for record, line in zip(opened, before.splitlines(), strict=False):
        assert record.to_dict().items() >= json.loads(line).items()
    assert allennlp("mice-report", folder, "--csv", "table.csv").status == 0
    assert ("zorp" if "audited" in folder else "great") in Path(folder, "report.html").read_text(
        "utf-8"
    )
    assert edits.read_bytes() == before


@pytest.mark.parametrize("folder", ["audited", "audited_compared"])
def test_an_audit_keeps_every_finding(allennlp, folder):
    stored = read(f"{folder}/audit.json")
    del stored["format_version"]
    assert_holds(Audit.open(folder).findings, stored)
    told = allennlp("mice-report", folder).out
    assert all(word in told for word in ("zorp", "blick", "great", "Typos"))
    assert_holds(Audit.open(folder).findings, stored)


def test_the_stored_commands_of_an_audit_still_test_its_cues(allennlp):
    commands = {cue["text"]: cue["command"] for cue in read("audited/audit.json")["cues"]}
    assert allennlp(*shlex.split(commands["zorp"])).status == 3
    assert allennlp(*shlex.split(commands["zorp"].replace(":first", ":second"))).status == 0
    assert allennlp(*shlex.split(commands["great"])).status == 0


@pytest.mark.parametrize("options", [AUDIT_OPTIONS, []])
def test_the_command_of_a_finished_audit_runs_again(allennlp, options):
    assert allennlp(*AUDIT, *options, "-s", "audited", "--fail-above", 0.1).status == 3
    kinds = {cue["text"]: cue["kind"] for cue in Audit.open("audited").findings["cues"]}
    assert (kinds["zorp"], kinds["great"]) == ("shortcut", "reason")
    assert read("audited/config.json")["audit"]["rows"] == 10


def test_the_half_finished_audit_ends_as_a_fresh_one_does(allennlp):
    command = ["mice-audit", "bert", "shop.jsonl", "-o", '{"judges": []}', *AUDIT_OPTIONS[2:]]
    assert allennlp(*command, "-s", "audited_half").status == 0
    assert allennlp(*command, "-s", "fresh").status == 0
    resumed, fresh = (Audit.open(folder).cues for folder in ("audited_half", "fresh"))
    assert list(resumed.text) == list(fresh.text) and {"great", "awful"} & set(fresh.text)
    assert list(resumed.effect) == pytest.approx(list(fresh.effect), abs=1e-3)


def test_the_audit_is_compared_again(allennlp):
    assert allennlp("mice-compare", "audited", "shop:second", *LABELS, "-s", "again").status == 0
    expected = {"zorp": "gone", "blick": "remains", "great": "remains"}
    assert outcomes("again") == outcomes("audited_compared") == expected


def test_the_finished_search_has_nothing_left_to_do(allennlp):
    files = [Path("noted", name) for name in ("edits.jsonl", "editor/labels.json")]
    before = [file.read_bytes() for file in files]
    for _ in range(2):
        done = allennlp(*SEARCH, "-s", "noted")
        assert done.status == 0 and "6 of 6 rows are done" in done.err
        assert [file.read_bytes() for file in files] == before


def test_the_half_finished_search_goes_on_with_its_notes_and_no_judges(allennlp):
    edits, notes = Path("noted_half/edits.jsonl"), Path("noted_half/editor/labels.json")
    whole_lines, learned = edits.read_bytes().rpartition(b"\n")[0], notes.read_bytes()
    done = allennlp(*SEARCH, "-s", "noted_half")
    assert done.status == 0 and "3 of 6 rows are done" in done.err
    assert edits.read_bytes().startswith(whole_lines) and notes.read_bytes() == learned
    assert values(edits, "index", "status", "verdict") == [(i, "flipped", None) for i in range(6)]


def test_the_stored_config_of_a_search_repeats_it(allennlp):
    options = ["--config", "noted/config.json", "--limit", 1]
    assert allennlp(*SEARCH, "-s", "again", *options).status == 0
    keys = "original", "contrast_label", "status", "verdict"
    assert values("again/edits.jsonl", *keys) == values("noted/edits.jsonl", *keys)[:1]


@pytest.mark.parametrize("folder, data", [("noted", "reviews.csv"), ("audited", "shop.jsonl")])
def test_an_export_never_takes_the_place_of_the_data(allennlp, folder, data):
    before = Path(data).read_bytes()
    refused = allennlp("mice-report", folder, "--export", data, "--other-labels", "keep", "--force")
    assert refused.status == 1 and "input of the run" in refused.err
    assert Path(data).read_bytes() == before
