"""What was written against release 2, or stored by it, works with every later release."""

import csv
import json
import re
import runpy
import shutil
from operator import itemgetter
from pathlib import Path

import pytest

from mice_allennlp import Explanations
from tests import toys

HERE = Path(__file__).parent
JUDGED = ["mice", "bert", "reviews.csv", "-s", "judged"]
HALF = ["mice", "bag.tar.gz", "reviews.csv", "-s", "judged_half"]
PROBE = ["mice-probe", "bert", "reviews.csv"]
PROBES = ["--swap", "words.json", "--probe", "negation"]
MEANING = {"type": "instruction", "path": "t5", "threshold": 0.25}
MODELS = {"language_model": "gpt", "judges": [{"type": "masked_lm", "path": "mlm"}, MEANING]}
TUNING = json.dumps({**MODELS, "stage1.model.model_name": "t5"})
HALF_OPTIONS = [
    *("--editor", "judged/editor/model.tar.gz", "--find", "brittle", "--avoid", "loud"),
    *("-o", json.dumps(MODELS)),
]
# Each folder, with its whole records and whether its run had finished.
FOLDERS = [
    *[("judged", 6, True), ("judged_half", 3, False), ("judged_compared", 6, True)],
    *[("probed", 19, True), ("probed_half", 6, False), ("probed_compared", 17, True)],
]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    for release in (HERE.parent / "release_1", HERE):
        shutil.copytree(release / "stored", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def read(file):
    return json.loads(Path(file).read_text())


def values(file, *keys):
    return list(map(itemgetter(*keys), toys.read_rows(Path(file))))


def decided(folder):
    """The decisions, as a user sees them: by what is exported."""
    Explanations.open(folder).export("decided.jsonl", other_labels="keep")
    found = values("decided.jsonl", "id", "label")
    Path("decided.jsonl").unlink()
    return found


def assert_keeps_the_settings(folder, stored):
    new, old = read(Path(folder, "config.json")), read(Path(stored, "config.json"))
    assert all(new[key] == old[key] for key in ("find", "avoid", "seed", "language_model"))
    assert [(j["type"], j["path"]) for j in new["judges"]] == [
        (j["type"], j["path"]) for j in old["judges"]
    ]
    assert all(new[part]["type"] == old[part]["type"] for part in ("searcher", "editor", "masker"))
    assert new["editor"]["path"] == old["editor"]["path"]


def test_the_program_runs(capsys, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    runpy.run_path(str(HERE / "program.py"), run_name="__main__")
    assert "the film was{+ not+} great." in capsys.readouterr().out


@pytest.mark.parametrize("folder, count, finished", FOLDERS)
def test_each_opens_whole_and_is_reported(allennlp, folder, count, finished):
    edits = Path(folder, "edits.jsonl")
    before, opened = edits.read_bytes(), Explanations.open(folder)
    assert len(opened) == count and opened.metrics()["complete"] == finished
    for record, line in zip(opened, before.splitlines(), strict=False):
        assert record.to_dict().items() >= json.loads(line).items()
    if finished:
        stored = read(f"{folder}/metrics.json")
        keys = "flip_rate", "minimality", "flipped", "skipped", "verdicts", "rows", "complete"
        assert itemgetter(*keys)(opened.metrics()) == itemgetter(*keys)(stored)
    assert allennlp("mice-report", folder, "--csv", "table.csv").status == 0
    page = Path(folder, "report.html").read_text("utf-8")
    assert page.count("<article") == count and ("not finished" in page) != finished
    with open("table.csv", encoding="utf-8-sig", newline="") as table:
        assert [row["original"] for row in csv.DictReader(table)] == [r.original for r in opened]
    assert edits.read_bytes() == before


def test_the_decisions_of_a_review_count_in_the_export(allennlp):
    export = ["mice-report", "judged", "--other-labels", "keep", "--export"]
    assert allennlp(*export, "all.jsonl").status == 0
    assert values("all.jsonl", "id", "label") == [
        *[("r1", "positive"), ("r2", "negative")],  # r0 was rejected, and these two labelled.
        *[("r3", "positive"), ("r4", "positive"), ("r5", "positive")],
    ]
    assert allennlp(*export, "accepted.jsonl", "--accepted").status == 0
    assert values("accepted.jsonl", "text") == [
        "the plot was great.",
        "the music was quiet. the ending was loud. the plot was awful. the plot was short.",
    ]
    assert decided("judged_half") == [("r0", "positive"), ("r1", "negative")]
    assert decided("judged_compared") == values("all.jsonl", "id", "label")


@pytest.mark.parametrize("folder", ["probed", "probed_half", "probed_compared"])
def test_probes_and_comparisons_export_their_changes(allennlp, folder):
    done = allennlp("mice-report", folder, "--export", "new.jsonl", "--other-labels", "keep")
    changed = [record for record in Explanations.open(folder) if record.edited]
    assert done.status == 0 and toys.read_rows(Path("new.jsonl")) == [
        {**record.input, "text": record.edited} for record in changed
    ]


def test_probes_and_comparisons_keep_their_figures():
    rates = {each["group"]: each["failure_rate"] for each in Explanations.open("probed").groups()}
    assert rates == {"added": 0.5, "plain": 1, "kind": 0}
    outcomes = [record.outcome for record in Explanations.open("judged_compared")]
    assert outcomes == ["remains", "still_flips", *["kept"] * 4]
    assert Explanations.open("probed_compared").failure_rate == 1


@pytest.mark.parametrize(
    "command",
    [
        [*JUDGED, "--train-data", "train.jsonl", "-o", TUNING],
        JUDGED,
        [*PROBE, *PROBES, "-s", "probed"],
        [*PROBE, "-s", "probed"],
    ],
)
def test_a_finished_run_has_nothing_left_to_do(allennlp, command):
    files = [*Path().glob("*/edits.jsonl"), Path("judged/editor/model.tar.gz")]
    before = [file.read_bytes() for file in files], decided("judged")
    for _ in range(2):
        done = allennlp(*command)
        assert done.status == 0 and "6 of 6 rows are done" in done.err
        assert ([file.read_bytes() for file in files], decided("judged")) == before


@pytest.mark.parametrize("options", [HALF_OPTIONS, []])
def test_the_half_finished_search_goes_on_as_it_began(allennlp, options):
    """Which words the search picks varies with a CPU's rounding, in release 2 as well."""
    edits = Path("judged_half/edits.jsonl")
    whole_lines, decisions = edits.read_bytes().rpartition(b"\n")[0], decided("judged_half")
    done = allennlp(*HALF, *options)
    assert done.status == 0 and "3 of 6 rows are done" in done.err
    assert edits.read_bytes().startswith(whole_lines)
    assert values(edits, "index", "status", "verdict") == [
        (index, "flipped", "brittle") for index in range(6)
    ]
    assert decided("judged_half")[:2] == decisions
    assert_keeps_the_settings("judged_half", HERE / "stored/judged_half")


def test_a_search_with_an_ensemble_goes_on_with_its_first_editor(allennlp):
    config, state = read("judged_half/config.json"), read("judged_half/run.json")
    config["editor"] = {"type": "ensemble", "editors": [config["editor"], {"type": "negation"}]}
    state["stage2"] = {
        re.sub(r"^editor\.", "editor.editors.0.", key): value
        for key, value in state["stage2"].items()
    } | {"editor.type": "ensemble", "editor.editors.1.type": "negation"}
    Path("judged_half/config.json").write_text(json.dumps(config))
    Path("judged_half/run.json").write_text(json.dumps(state))
    done = allennlp(*HALF)
    assert done.status == 0 and "3 of 6 rows are done" in done.err
    assert_keeps_the_settings("judged_half", HERE / "stored/judged_half")


@pytest.mark.parametrize("options", [PROBES, []])
def test_the_half_finished_probe_ends_with_the_changes_of_release_2(allennlp, options):
    done = allennlp(*PROBE, "-s", "probed_half", *options)
    assert done.status == 0 and "2 of 6 rows are done" in done.err and "find" not in done.err
    keys = "index", "probe", "group", "edited", "status"
    assert values("probed_half/edits.jsonl", *keys) == values("probed/edits.jsonl", *keys)


@pytest.mark.parametrize("first", ["judged", "probed"])
def test_a_comparison_is_made_again_in_its_folder(allennlp, first):
    before = read(f"{first}_compared/comparison.json")["outcomes"]
    assert allennlp("mice-compare", first, "bert", "--force").status == 0
    assert read(f"{first}_compared/comparison.json")["outcomes"]["new_failure"] == []
    assert allennlp("mice-compare", first, "bag.tar.gz").status == 0
    assert read(f"{first}_compared_2/comparison.json")["outcomes"] == before


def test_a_probe_that_took_the_folder_of_a_comparison_stays_a_probe(allennlp):
    before = Path("forced/edits.jsonl").read_bytes()
    refused = allennlp("mice-compare", "probed", "bert", "-s", "forced")
    assert refused.status == 1 and "holds a probe" in refused.err
    assert "6 of 6 rows are done" in allennlp(*PROBE, "-s", "forced").err
    assert Path("forced/edits.jsonl").read_bytes() == before


def test_a_stored_run_still_notices_another_judge_or_list(allennlp):
    Path("words.json").write_text('{"kind": ["great"], "plain": ["new"]}')
    assert "differs in probes.1 (its contents)" in allennlp(*PROBE, "-s", "probed").err
    config = Path("mlm/config.json")
    config.write_text(config.read_text().replace('"gelu"', '"relu"'))
    refused = allennlp(*HALF)
    assert refused.status == 1 and "judges.0 (its contents)" in refused.err


def test_the_stored_config_of_a_search_repeats_it(allennlp):
    options = ["--config", "judged/config.json", "--limit", 1]
    assert allennlp(*JUDGED[:3], "-s", "again", *options).status == 0
    keys = "original", "original_label", "contrast_label", "status"
    assert values("again/edits.jsonl", *keys) == values("judged/edits.jsonl", *keys)[:1]
    assert_keeps_the_settings("again", "judged")


def test_the_stored_config_of_a_probe_repeats_it(allennlp):
    assert allennlp(*PROBE, "-s", "again", "--config", "probed/config.json").status == 0
    keys = "index", "probe", "group", "edited", "status"
    assert values("again/edits.jsonl", *keys) == values("probed/edits.jsonl", *keys)
