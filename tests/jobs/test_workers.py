"""Child processes; and a real Ray on loopback, which the test starts and stops."""

import json
import multiprocessing
import shutil
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path

import pytest
import ray
from ray.cluster_utils import Cluster

from mice_allennlp import MiceError
from mice_allennlp.jobs.workers.pool import _Pool
from mice_allennlp.jobs.workers.resources import share
from mice_allennlp.jobs.workers.uploads import files_of, local_models
from mice_allennlp.tasks import ClassificationTask
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.recording import record_of
from tests import toys
from tests.engines.one_reply import served, with_one_reply
from tests.jobs import troubles
from tests.jobs.troubles import edits

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.fixture(scope="module")
def editor_url(chat_model, tmp_path_factory):
    """llama.cpp's server."""
    folder = tmp_path_factory.mktemp("editor")
    with served(with_one_reply(chat_model, folder / "model", "the film was awful."), folder) as url:
        yield url


@pytest.mark.slow
@pytest.mark.parametrize("on_ray", [False, True])
def test_two_workers_share_one_editor_behind_a_real_server(
    bert, editor_url, on_ray, request, tmp_path
):
    """No model has the editor's name, so a worker that tried to load it would fail."""
    rows = [{"text": f"the {noun} was great."} for noun in toys.NOUNS]
    data, run = toys.write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "run"
    # In a process of its own, for what Python says as it ends.
    command = [sys.executable, "-m", "mice_allennlp", bert, data, "-s", run, "--workers", "2"]
    command += ["--editor", "./nowhere", "--editor-endpoint", editor_url]
    command += ["-o", '{"language_model": null, "judges": [], "fallback_editor": null}']
    command += ["--ray-address", request.getfixturevalue("cluster")] if on_ray else []
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "leaked" not in done.stderr, done.stderr
    found = [(each["status"], each["edited"]) for each in edits(run)]
    assert found == [("flipped", "the film was awful.")] * 6


def test_a_models_name_at_a_server_is_no_file_to_upload(tmp_path):
    (file := tmp_path / "editor.gguf").touch()
    assert local_models({"editor": {"path": str(file)}}) == [str(file)]
    assert not local_models({"editor": {"path": str(file), "endpoint": "http://127.0.0.1:1/v1"}})


def test_a_folder_is_uploaded_whole(tmp_path):
    (tmp_path / "model/inner").mkdir(parents=True)
    expected = {"model/empty": b"", "model/inner/weights": bytes(range(256))}
    for name, content in expected.items():
        (tmp_path / name).write_bytes(content)
    assert {k: v.tobytes() for k, v in files_of(str(tmp_path / "model")).items()} == expected


class Doomed:
    """A worker that takes three rows at once, and dies of row 1."""

    size, deaths, sent = 1, (BrokenExecutor,), ()

    def start(self, number):
        (loaded := Future()).set_result(3)
        return loaded

    def explain(self, number, cases):
        self.sent += ([case.index for case in cases],)
        done, records = Future(), [[record_of(case)] for case in cases]
        done.set_exception(BrokenExecutor()) if 1 in self.sent[-1] else done.set_result(records)
        return done


def test_a_worker_gets_a_batch_and_only_the_row_that_kills_it_is_lost():
    task, backend = ClassificationTask(labels=["a", "b"], keys=["text"]), Doomed()
    cases = [Case.read(task, {"text": "a"}, index) for index in range(7)]
    records = [record for (record,) in _Pool(backend).work_through(cases)]
    assert sorted(record.index for record in records) == [*range(7)]
    assert [record.index for record in records if record.status == "error"] == [1]
    assert [1, 2, 3] in backend.sent and [4, 5, 6] in backend.sent


@pytest.mark.slow
def test_a_dead_local_worker_is_replaced_and_its_row_redone(mice, tmp_path, monkeypatch):
    data = toys.write_rows(tmp_path / "rows.jsonl", troubles.rows())
    options = {"predictor": troubles.PATH, "editor": None, "settings": troubles.SETTINGS}
    assert mice(data, "-s", "one", **options).status == 0
    (tmp_path / "fuse").touch()
    monkeypatch.setenv("MICE_TEST_FUSE", str(tmp_path / "fuse"))
    done = mice(data, "--workers", 2, "--include-package", "tests.toys", **options)
    assert "A worker died" in done.err and edits("run") == edits("one")
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    "nodes, workers, expected",
    [
        ([{"CPU": 8}], 3, (3, 2, 0)),
        ([{"CPU": 2}], 3, (3, 0, 0)),
        ([{"CPU": 6}, {"CPU": 6}], 3, (3, 3, 0)),
        ([{"CPU": 4}, {"CPU": 8}], None, (2, 4, 0)),
        ([{"CPU": 4, "GPU": 2}, {"CPU": 8, "GPU": 1}], None, (3, 2, 1)),
        ([{"CPU": 16, "GPU": 4}], 2, (2, 8, 1)),
        ([{"CPU": 0.5}, {}, {"CPU": 2.5}], None, (1, 2, 0)),
        ([{"GPU": 0.5}, {"GPU": 1.5}], None, (1, 0, 1)),
    ],
)
def test_cores_and_gpus_are_divided_fairly(nodes, workers, expected):
    assert share(nodes, workers, use_gpus="GPU" in nodes[0]) == expected


@pytest.mark.parametrize("use_gpus, cause", [(False, "no free CPU"), (True, "only 0 are free")])
def test_a_cluster_with_nothing_free_is_not_waited_for(use_gpus, cause):
    with pytest.raises(MiceError, match=cause):
        share([{"CPU": 0.5, "GPU": 0.5}, {}], None, use_gpus)


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    """Two nodes. They start in another folder, so a relative path means nothing to them."""
    monkeypatch.setenv("MICE_TEST_FUSE", str(tmp_path / "fuse"))
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    node = {"num_cpus": 2, "node_ip_address": "127.0.0.1", "object_store_memory": 2**27}
    # Ray's API server, which actors do not need, would ask cloud metadata addresses where it is.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *args, **kwargs: None)
    cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
    cluster.add_node(**node)
    monkeypatch.chdir(tmp_path)
    yield cluster.address
    cluster.shutdown()


@pytest.mark.slow
def test_on_a_cluster_models_travel_and_a_dead_workers_row_is_redone(mice, cluster, t5, tmp_path):
    data = toys.write_rows(tmp_path / "rows.jsonl", troubles.rows())
    settings = {**troubles.SETTINGS, "editor.type": "t5"}
    options = {"predictor": troubles.PATH, "editor": "only_here", "settings": settings}
    shutil.copytree(t5, "only_here")
    assert mice(data, "-s", "one", **options).status == 0
    (tmp_path / "fuse").touch()
    done = mice(data, "--ray-address", cluster, **options)
    assert done.status == 0 and "A worker died" in done.err and not (tmp_path / "fuse").exists()
    assert edits("run") == edits("one")
    assert json.loads(Path("run/metrics.json").read_text())["complete"]


@pytest.mark.slow
def test_on_a_shared_cluster_workers_take_the_cores_that_are_free(cluster, bert, data):
    """Another job holds one of each node's two cores. The limit only ends a wait for ever."""
    ray.init(cluster)
    try:
        ray.get(ray.util.placement_group([{"CPU": 1}] * 2, "STRICT_SPREAD").ready())
        while ray.available_resources()["CPU"] > 2:  # The nodes report it a moment later.
            time.sleep(0.05)
        command = [sys.executable, "-m", "mice_allennlp", bert, data, "-s", "run", "--limit", "1"]
        command += ["--find", "cause", "--ray-address", cluster, "--workers", "1"]
        subprocess.run(command, check=True, timeout=600)
    finally:
        ray.shutdown()
    assert [each["status"] != "error" for each in edits("run")] == [True]
