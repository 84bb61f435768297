import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from allennlp.training import Checkpointer
from filelock import FileLock

from mice_allennlp.searchers import PaperSearcher, Searcher
from mice_allennlp.store.edits_file import EditsFile
from mice_allennlp.training import EditorModel
from tests import toys
from tests.jobs import troubles
from tests.jobs.troubles import edits

ROOT = Path(__file__).parents[2]
EDITS = Path("run/edits.jsonl")


@pytest.fixture
def run(mice, tmp_path):
    data = toys.write_rows(tmp_path / "rows.jsonl", troubles.rows())

    def run(*arguments, **settings):
        settings = {**troubles.SETTINGS, **settings}
        return mice(data, *arguments, predictor=troubles.PATH, editor=None, settings=settings)

    return run


@pytest.fixture
def whole(run):
    assert run("-s", "whole").status == 0
    return edits("whole")


@pytest.mark.parametrize("stop, status", [(KeyboardInterrupt(), 130), (signal.SIGTERM, 143)])
def test_a_stopped_run_resumes_to_the_same_edits(run, whole, monkeypatch, stop, status):
    monkeypatch.setattr(troubles, "trouble", stop)
    stopped = run()
    assert stopped.status == status and "run the same command" in stopped.err
    finished = EDITS.read_bytes()
    assert (
        finished.count(b"\n") == 4
        and not json.loads(Path("run/metrics.json").read_text())["complete"]
    )
    monkeypatch.setattr(troubles, "trouble", None)
    assert "4 of 8 rows are done" in run().err
    assert edits("run") == whole and EDITS.read_bytes().startswith(finished)


@pytest.mark.slow
def test_a_killed_run_resumes(run, whole, tmp_path):
    (tmp_path / "fuse").touch()
    command = ["-m", "mice_allennlp", troubles.PATH, "rows.jsonl", "-s", "run"]
    command += ["-o", json.dumps(troubles.SETTINGS), "--include-package", "tests.toys"]
    environment = {**os.environ, "MICE_TEST_FUSE": "fuse", "PYTHONPATH": str(ROOT)}
    assert subprocess.run([sys.executable, *command], env=environment).returncode == -9
    assert "4 of 8 rows are done" in run().err and edits("run") == whole


def test_a_full_disk_loses_no_finished_row(run, whole, monkeypatch):
    append = EditsFile.append

    def fill_up(self, records):
        append(self, records)
        if records[0].index == 5:
            os.truncate(self.path, self.path.stat().st_size - 40)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(EditsFile, "append", fill_up)
        full = run()
    assert full.status == 1 and "No space left" in full.err
    assert "5 of 8 rows are done" in run().err and edits("run") == whole


@pytest.mark.parametrize("lost", [1, 2, 200])
def test_half_a_last_line_is_redone(run, whole, lost):
    run()
    EDITS.write_bytes(EDITS.read_bytes()[:-lost])
    assert "7 of 8 rows are done" in run().err and edits("run") == whole


def test_a_row_that_fails_gets_a_record_and_is_tried_again(run, whole, monkeypatch):
    monkeypatch.setattr(troubles, "trouble", ValueError("no luck"))
    assert run().status == 0
    failed = edits("run")[4]
    assert (failed["status"], failed["message"]) == ("error", "ValueError: no luck")
    assert failed["original"].endswith("trouble") and failed["edited"] is None
    assert json.loads(Path("run/metrics.json").read_text())["flip_rate"] == 7 / 8
    monkeypatch.setattr(troubles, "trouble", None)
    assert "7 of 8 rows are done" in run().err and edits("run") == whole


def test_a_row_with_only_some_of_its_contrast_labels_is_redone(mice, data):
    settings = {
        **troubles.SETTINGS,
        "classifier": {"type": "callable", "labels": ["negative", "positive", "c"]},
    }
    options = {
        "predictor": "tests.test_explainer:three_topics",
        "editor": None,
        "settings": settings,
    }
    mice(data, "--contrast", "all", **options)
    whole = edits("run")
    assert [record["index"] for record in whole] == sorted([*range(6)] * 2)
    EDITS.write_bytes(b"".join(EDITS.read_bytes().splitlines(keepends=True)[:-1]))
    mice(data, "--contrast", "all", **options)
    assert edits("run") == whole


def test_a_changed_setting_or_data_is_refused_by_name_until_forced(run, whole, tmp_path):
    run()
    Path("run/notes.txt").write_text("mine")
    refused = run(**{"searcher.rounds": 2})
    assert refused.status == 1 and "searcher.rounds (3, now 2)" in refused.err
    toys.write_rows(tmp_path / "rows.jsonl", troubles.rows(4))
    assert "the data (its contents)" in run().err and edits("run") == whole
    assert run("--force").status == 0 and len(edits("run")) == 4
    assert Path("run/notes.txt").read_text() == "mine"


def test_a_model_counts_by_its_contents_and_not_its_path(mice, data, bert):
    mice(data, "--limit", 1)
    assert mice(data, predictor=shutil.copytree(bert, "moved")).status == 0
    config = Path("moved/config.json")
    config.write_text(config.read_text().replace('"gelu"', '"relu"'))
    assert "classifier (its contents)" in mice(data, predictor="moved").err


def test_two_runs_cannot_share_a_folder(run):
    Path("run").mkdir()
    with FileLock("run/.lock"):
        assert "another run is using it" in run("--force").err


def test_a_folder_of_someone_elses_files_is_left_alone(run):
    Path("run").mkdir()
    Path("run/config.json").write_text("theirs")
    assert "which no run wrote" in run("--force").err
    assert {file.name: file.read_text() for file in Path("run").iterdir()} == {
        "config.json": "theirs"
    }


@pytest.mark.slow
def test_stage_1_resumes_and_is_redone_only_when_its_own_inputs_change(
    mice, t5, tmp_path, monkeypatch
):
    data = toys.write_rows(tmp_path / "many.jsonl", toys.reviews(210, clauses=6))
    stage1 = {
        "model.model_name": t5,
        "dataset_reader.max_texts": 80,
        "trainer.checkpointer.save_every_num_batches": 2,
    }
    steps, forward, save = [], EditorModel.forward, Checkpointer.save_checkpoint

    def counted(model, infill):
        if model.training and model.serialization_dir:
            steps.append(1)
        return forward(model, infill)

    def cut_short(checkpointer, trainer):
        if len(steps) < 6:
            return save(checkpointer, trainer)
        Path("run/editor/training/model_state_e0_b6.th").write_bytes(b"PK")
        raise KeyboardInterrupt

    def run(*arguments, **settings):
        steps.clear()
        return mice(
            data, "--limit", 2, *arguments, editor=None, settings={"stage1": stage1, **settings}
        )

    monkeypatch.setattr(EditorModel, "forward", counted)
    with monkeypatch.context() as patch:
        patch.setattr(Checkpointer, "save_checkpoint", cut_short)
        assert run().status == 130
    assert run().status == 0 and len(steps) == 10 - 4
    assert run("--force", **{"searcher.rounds": 2}).status == 0 and not steps
    stage1["dataset_reader.max_texts"] = 40
    assert "stage1.dataset_reader.max_texts (80, now 40)" in run().err
    assert run("--force").status == 0 and len(steps) == 5


def unfinish():
    EDITS.write_bytes(b"".join(EDITS.read_bytes().splitlines(keepends=True)[:2]))


def test_a_run_keeps_its_stored_settings_until_others_are_named(run):
    run("--seed", 7, "--limit", 5, **{"searcher.samples": 2})
    whole = edits("run")
    unfinish()
    resumed = run()
    assert edits("run") == whole and "data.limit 5, searcher.samples 2, seed 7" in resumed.err
    assert "seed (7, now 0)" in run("--seed", 0).err
    assert "data.limit (5, now null); data.sample (null, now 2)" in run("--sample", 2).err
    assert run("--force").status == 0 and len(edits("run")) == 8


def test_an_audit_keeps_its_masker(allennlp, data):
    command = ["mice-audit", "tests.toys:counting", data, "--labels", "negative", "positive"]
    chosen = json.dumps({"masker": "random", "judges": [], "audit.cues": 0})
    assert allennlp(*command, "-s", "run", "-o", chosen).status == 0
    assert allennlp(*command, "-s", "run").status == 0
    assert json.loads(Path("run/config.json").read_text())["masker"] == {"type": "random"}


def test_a_changed_default_and_a_new_setting_do_not_stop_a_stored_run(run, whole, monkeypatch):
    run()
    unfinish()

    class Later(PaperSearcher):
        def __init__(self, samples: int = 1, novelty: int = 4, **kwargs):
            super().__init__(samples=samples, **kwargs)

    Later.__module__ = PaperSearcher.__module__
    monkeypatch.setitem(Searcher._registry[Searcher], "paper", (Later, None))
    assert "searcher.novelty (4, now 5)" in run(**{"searcher.novelty": 5}).err
    assert run().status == 0 and edits("run") == whole


def test_an_unused_base_model_does_not_count(mice, data, t5):
    mice(data, "--limit", 1, settings={"editor.base_model": "base"})
    shutil.copytree(t5, "base")
    assert mice(data, settings={"editor.base_model": "base"}).status == 0


def test_what_lies_beside_a_model_does_not_count(mice, data, bert):
    inside = [data, "--limit", 1, "-s", shutil.copytree(bert, Path("model")) / "runs/first"]
    mice(*inside, predictor="model")
    Path("model/README.md").write_text("Notes")
    shutil.copytree(bert, "model/checkpoint-500")
    assert "1 of 1 rows are done" in mice(*inside, predictor="model").err


def test_batch_size_and_screening_keep_the_tuned_editor(mice, t5, tmp_path):
    data = toys.write_rows(tmp_path / "many.jsonl", toys.reviews(200, clauses=6))

    def run(*arguments, **settings):
        settings["stage1"] = {"model.model_name": t5, "dataset_reader.max_texts": 16}
        return mice(data, "--limit", 1, *arguments, editor=None, settings=settings)

    assert "learned from 1 of these rows" in run().out  # The others alone are too few.
    assert json.loads(Path("run/metrics.json").read_text())["train_overlap"] == 1
    assert "1 of 1 rows are done" in run(**{"classifier.batch_size": 2}).err
    unscreened = {"classifier.screening": False}
    assert "--force to redo the edits" in run(**unscreened).err
    assert "Stage 1 is done already" in run("--force", **unscreened).err


FUNCTION = """
from pathlib import Path

def predict(texts):
    sure = float(Path("weights.txt").read_text())
    return [[1 - sure, sure] if "great" in text else [sure, 1 - sure] for text in texts]
"""


def test_a_function_counts_by_its_code_and_by_its_scores(mice, data, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def run(code, weights):
        Path("own_model.py").write_text(code)
        Path("weights.txt").write_text(weights)
        monkeypatch.delitem(sys.modules, "own_model", raising=False)
        return mice(data, predictor="own_model:predict", editor=None, settings=troubles.SETTINGS)

    run(FUNCTION, "0.9")
    assert run(FUNCTION + "# A comment.\n", "0.9").status == 0
    other = FUNCTION.replace('"great" in text', '"great" in text.lower()')
    assert "the code of own_model (its contents)" in run(other, "0.9").err
    assert "classifier (its scores for the rows that are done)" in run(FUNCTION, "0.8").err
