"""A run folder does not say where the user's files lie, and what it suggests can be run."""

import json
import os
import shlex
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from mice_allennlp import Explanations, probe
from mice_allennlp.files.paths import shareable, without_folders
from mice_allennlp.probes import Probe
from mice_allennlp.store.stored_run import StoredRun
from tests import toys

LABELS = ["--labels", "negative", "positive"]


def failing(texts):
    if any("unlucky" in text for text in texts):
        Path("no such file").resolve().read_text()
    return toys.counting(texts)


@Probe.register("with_a_file", exist_ok=True)
class WithAFile(Probe.by_name("negation")):
    def __init__(self, lexicon: str):
        Path(lexicon).read_text()


def revealed(folder, tmp_path):
    """The files that name the test's folders, the package's or the libraries'."""
    files = {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}
    for archive in Path(folder).rglob("*.tar.gz"):
        with tarfile.open(archive) as tar:
            files |= {m.name: tar.extractfile(m).read() for m in tar if m.isfile()}
    places = [tmp_path.parent, Path(__file__).parents[2], sys.prefix, sys.base_prefix]
    assert files
    return [file for file, held in files.items() if any(f"{x}/".encode() in held for x in places)]


def test_a_search_its_editor_and_a_comparison_hold_no_absolute_path(
    mice, allennlp, data, bert, t5, tmp_path, monkeypatch
):
    train = toys.write_rows(tmp_path / "train.jsonl", toys.reviews(200))
    stage1 = {"stage1": {"model.model_name": t5, "dataset_reader.max_texts": 16}}
    options = ["--train-data", train, "--limit", 2, "-s", tmp_path / "runs/first"]
    assert mice(data, *options, editor=None, settings=stage1).status == 0
    assert allennlp("mice-compare", tmp_path / "runs/first", bert).status == 0
    Explanations.open(tmp_path / "runs/first").save(tmp_path / "runs/saved")
    assert revealed("runs", tmp_path) == []
    for place in (tmp_path, tmp_path / "runs/saved"):
        monkeypatch.chdir(place)
        resumed = allennlp("mice", bert, data, "-s", tmp_path / "runs/first")
        assert resumed.status == 0 and "2 of 2 rows are done" in resumed.err


def test_nor_do_label_notes_which_still_find_their_model(
    mice, data, chat_model, tmp_path, monkeypatch
):
    settings = {"editor.max_tokens": 2, "searcher.rewrites": 1}
    assert mice(data, "--limit", 1, editor=chat_model, settings=settings).status == 0
    assert Path("run/editor/labels.json").exists() and revealed("run", tmp_path) == []
    monkeypatch.chdir("run/editor")
    again = mice(data, "--limit", 1, "-s", "../../again", editor="labels.json", settings=settings)
    assert again.status == 0


def test_nor_do_errors_logs_and_the_settings_of_a_class(allennlp, tmp_path):
    rows = toys.write_rows(
        tmp_path / "rows.jsonl", [{"text": "it was great"}, {"text": "unlucky, it was"}]
    )
    (lexicon := tmp_path / "lexicon.txt").write_text("a")
    chosen = json.dumps({"probes": [{"type": "with_a_file", "lexicon": str(lexicon)}]})
    command = ["mice-probe", f"{__name__}:failing", rows, *LABELS, "-s", "run"]
    assert allennlp(*command, "-o", chosen).status == 0
    assert "'./no such file'" in Explanations.open("run")[1].message
    assert "Traceback" in Path("run/out.log").read_text() and revealed("run", tmp_path) == []
    assert "1 of 2 rows are done" in allennlp(*command).err
    lexicon.write_text("b")
    assert "probes.0.lexicon (its contents)" in allennlp(*command).err


def test_nor_do_records_saved_from_python(tmp_path):
    (words := tmp_path / "words.json").write_text('{"a": ["great"], "b": ["awful"]}')
    probe(toys.counting, ["great"], swap=words, labels=LABELS[1:]).save(tmp_path / "run")
    assert revealed(tmp_path / "run", tmp_path) == []
    assert StoredRun(tmp_path / "run").inputs() == [str(words)]


def test_the_way_into_a_home_folder_does_not_name_its_owner(tmp_path, monkeypatch):
    (home := tmp_path / "alice").mkdir()
    (tmp_path / "job").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.chdir(tmp_path / "job")
    names = [home / "d.csv", tmp_path / "job/-x", tmp_path / "d.csv", "-x", "org/model", "a:b"]
    assert [*map(shareable, names)] == ["~/d.csv", "./-x", "../d.csv", "./-x", "org/model", "a:b"]
    told = f"'{home}/d.csv' and {tmp_path}/other/d.csv, from http://host/v1/chat or /v1/chat: 1/2"
    assert (
        without_folders(told)
        == "'~/d.csv' and .../d.csv, from http://host/v1/chat or /v1/chat: 1/2"
    )


def test_an_input_far_from_the_run_is_known_by_its_name_alone(tmp_path):
    run = StoredRun(tmp_path)
    run.note(inputs=["/srv/secret/client/d.csv"])
    run.note(rows=1)
    assert json.loads(run.state_file.read_text())["inputs"] == [".../d.csv"]


@pytest.mark.parametrize("place", ["secret/client", "secret/a client"])
def test_the_page_does_not_spell_out_the_way_to_a_far_file(allennlp, data, place):
    allennlp("mice", "tests.toys:counting", data, *LABELS, "--find", "cause", "-s", "run")
    far, file = os.path.relpath(f"/srv/{place}/d.csv"), Path("run/config.json")
    file.write_text(file.read_text().replace(f"./{data.name}", far))
    assert far in allennlp("mice-report", "run").out
    page = Path("run/report.html").read_text("utf-8")
    assert ".../d.csv" in page and "secret" not in page


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_run_that_has_moved_beside_another_file_still_guards_its_input(allennlp, move):
    for folder, text in (("first", "it was great"), ("second", "it was awful")):
        Path(folder).mkdir()
        toys.write_rows(Path(folder, "d.jsonl"), [{"text": text}])
    command = ["mice-probe", "tests.toys:counting", "first/d.jsonl", *LABELS, "--probe", "typos"]
    allennlp(*command, "-s", "first/run")
    move("first/run", "second/run")
    Path("first").rename("renamed")
    refused = allennlp("mice-report", "second/run", "--export", "renamed/d.jsonl", "--force")
    assert refused.status == 1 and "may be an input" in refused.err
    assert toys.read_rows(Path("renamed/d.jsonl")) == [{"text": "it was great"}]


OWN_TASK = """
from mice_allennlp.tasks import ClassificationTask, Task

Task.register("of_mine", exist_ok=True)(type("Own", (ClassificationTask,), {}))
"""


@pytest.mark.parametrize("labels", [["negative", "positive"], ["-ve", "+ve"], ["no, sir", "yes"]])
def test_the_suggested_audit_runs(allennlp, tmp_path, monkeypatch, labels):
    Path("own_task.py").write_text(OWN_TASK)
    monkeypatch.syspath_prepend(tmp_path)
    rows = [{"-review": f"the film was {word}."} for word in ("great", "awful")]
    data = toys.write_rows(tmp_path / "-tx.jsonl", rows)
    settings = json.dumps({"classifier.labels": labels, "task.type": "of_mine"})
    options = ["--field=-review", "--include-package", "own_task", "-o", settings, "-s", "./-tx"]
    told = allennlp("mice", "tests.toys:counting", data, "--find", "cause", *options).out
    words = shlex.split(told.partition("To audit: ")[2].splitlines()[0])
    assert words[:5] == ["mice-audit", "tests.toys:counting", "./-tx.jsonl", *options[1:3]]
    assert allennlp(*words, "--cues", 0, "-o", '{"judges": []}', "-s", "audit").status == 0
    audited, searched = (StoredRun(folder).stored_config() for folder in ("audit", "-tx"))
    assert all(audited[part] == searched[part] for part in ("classifier", "task", "data"))
