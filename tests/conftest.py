import gc
import json
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from filelock import FileLock
from hypothesis import settings
from playwright.sync_api import sync_playwright

import mice_allennlp  # isort: skip
from allennlp.commands import main
from allennlp.common import plugins

from mice_allennlp.editors.rewrite.editor import DEFAULT_REWRITER
from mice_allennlp.engines.llama_model import LlamaModel
from mice_allennlp.jobs import audit_models
from tests import archives, toys

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")
gc.disable()
plugins.import_plugins()
gc.freeze()
gc.enable()
# Each training and each archive would walk through those modules again, for two seconds.
plugins.import_module_and_submodules = lambda *arguments, **options: None
# Only a power cut would show the difference, and each command would wait for the disk ten times.
os.fsync = lambda descriptor: None
# An audit would download its encoder. Tests on real data get the real one.
ENCODER, audit_models.Encoder = audit_models.Encoder, toys.Encoder
# Before Ray is imported: no usage reports, and every node on loopback.
os.environ.update(
    RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_worker_niceness="0"
)


def pytest_collection_modifyitems(items):
    """The manual's commands take longest. They go first, so that two processes end together."""
    items.sort(key=lambda item: "follow" not in item.fixturenames)
    gc.freeze()


def pytest_runtest_setup(item):
    is_slow = item.get_closest_marker("slow") or "browser" in item.fixturenames
    if is_slow and not {"CI", "MICE_SHARED"} & os.environ.keys():
        pytest.skip("it is slow, and runs only if CI or MICE_SHARED is set")


def _made_once(make):
    """For all the processes of a session, whose own temporary folders lie side by side."""

    @pytest.fixture(scope="session")
    def fixture(tmp_path_factory, worker_id):
        own = tmp_path_factory.getbasetemp()
        note = (own if worker_id == "master" else own.parent) / f"{make.__name__}.txt"
        with FileLock(f"{note}.lock"):
            if not note.exists():
                note.write_text(make(tmp_path_factory.mktemp("model")))
        return note.read_text()

    return fixture


bert = _made_once(toys.make_classifier)
t5 = _made_once(toys.make_t5)
gpt = _made_once(toys.make_language_model)
masked_lm = _made_once(toys.make_masked_model)
chat_model = _made_once(toys.make_chat_model)
archive = _made_once(archives.classifier)


@pytest.fixture(scope="session")
def shared():
    """Real data and archives. Tests that use it download real models too."""
    if "MICE_SHARED" not in os.environ:
        pytest.skip("MICE_SHARED does not name the folder of real data")
    return Path(os.environ["MICE_SHARED"]).resolve()


@pytest.fixture
def small_editor(shared, tmp_path, monkeypatch):
    """A folder with the default editor's name holds a model of a twentieth of its size."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(audit_models, "Encoder", ENCODER)
    Path(DEFAULT_REWRITER).parent.mkdir()
    Path(DEFAULT_REWRITER).symlink_to(LlamaModel("HuggingFaceTB/SmolLM2-135M-Instruct").folder())


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        assert not os.environ.get("CI"), "CI must have chromium"
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def counting_explainer():
    """Explains `toys.counting` with `toys.ToyEditor`, under any further settings."""

    def make(function=toys.counting, labels=("negative", "positive"), **overrides):
        overrides = {"editor.type": "toy", "language_model": None, "judges": [], **overrides}
        return mice_allennlp.Explainer.load(function, labels=labels, overrides=overrides)

    return make


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def allennlp(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("allennlp.commands.import_plugins", lambda: None)
    monkeypatch.setattr(gc, "freeze", lambda: None)  # It would keep each test's garbage for good.

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["allennlp", *map(str, arguments)])
        try:
            main("allennlp")
            status = 0
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def mice(allennlp, bert, t5):
    """`allennlp mice` with tiny models, into the folder `run`. `settings` go to `-o`."""

    def run(data, *arguments, predictor=bert, editor=t5, settings=None):
        overrides = json.dumps(
            {"language_model": None, "judges": [], "fallback_editor": None, **(settings or {})}
        )
        chosen = ["--editor", editor] if editor else []
        return allennlp("mice", predictor, data, "-s", "run", "-o", overrides, *chosen, *arguments)

    return run


@pytest.fixture
def data(tmp_path):
    return toys.write_rows(tmp_path / "reviews.jsonl", toys.reviews(6, seed=99))
