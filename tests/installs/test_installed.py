"""
The package as installed in another environment, which MICE_INSTALLED names. `make test-wheel` and
`make test-stock` build one and run these.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import torch

from tests import archives, toys

pytestmark = pytest.mark.skipif(
    "MICE_INSTALLED" not in os.environ, reason="MICE_INSTALLED names no environment"
)
BIN = Path(os.environ.get("MICE_INSTALLED", ""), "bin").resolve()
# Each stack saves models in a format of its own, so the other one makes those that it will read.
MAKE_MODELS = """
import mice_allennlp, toys
toys.make_classifier("bert"), toys.make_t5("t5"), toys.make_language_model("gpt")
print(mice_allennlp.__file__)
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def there(home):
    """Runs a program of that environment, offline and outside the checkout."""
    environment = {**os.environ, "HOME": str(home), "HF_HUB_OFFLINE": "1", "PYTHONPATH": ""}

    def run(program, *arguments, status=0):
        command = [BIN / program, *map(str, arguments)]
        done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    shutil.copy(toys.__file__, home)
    assert Path(run("python", "-c", MAKE_MODELS).stdout.strip()).is_relative_to(BIN.parent)
    toys.write_rows(home / "train.jsonl", toys.reviews(400))
    toys.write_rows(home / "rows.jsonl", toys.reviews(6, seed=99))
    return run


@pytest.fixture(scope="module")
def both_stages(there):
    settings = json.dumps({"language_model": "gpt", "stage1.model.model_name": "t5"})
    return there("mice", "bert", "rows.jsonl", "--train-data", "train.jsonl", "-o", settings)


def assert_all_flipped(folder):
    records = toys.read_rows(folder / "edits.jsonl")
    assert [record["status"] for record in records] == ["flipped"] * 6
    assert all(record["edited"] != record["original"] for record in records)
    assert "<ins" in (folder / "report.html").read_text("utf-8")


def test_mice_runs_both_stages(both_stages, home):
    assert "Stage 1" in both_stages.stderr and "Traceback" not in both_stages.stderr
    assert both_stages.stderr.count("runs in float32") <= 1
    assert_all_flipped(home / "mice_runs/rows")


def test_an_editor_tuned_there_opens_here(both_stages, home, mice, tmp_path):
    editor = home / "mice_runs/rows/editor/model.tar.gz"
    assert mice(home / "rows.jsonl", editor=editor).status == 0
    assert_all_flipped(tmp_path / "run")


def test_allennlp_mice_explains_an_archive_with_an_editor_tuned_here(
    there, home, mice, t5, tmp_path
):
    settings = {"stage1.model.model_name": t5}
    assert mice(home / "train.jsonl", "--limit", 1, editor=None, settings=settings).status == 0
    (home / ".allennlp").mkdir(exist_ok=True)
    (home / ".allennlp/plugins").write_text("mice_allennlp\n")
    predictor = archives.classifier(tmp_path / "bag", tokenizer={"type": "letters_digits"})
    options = ["--editor", tmp_path / "run/editor/model.tar.gz", "-o", '{"language_model": "gpt"}']
    there("allennlp", "mice", predictor, "rows.jsonl", "-s", "second", *options)
    assert_all_flipped(home / "second")


def test_weights_that_hold_code_are_refused(there, home):
    torch.save({"weight": archives.Touches(home / "touched")}, home / "editor.pth")
    done = there("mice", "bert", "rows.jsonl", "--editor", "editor.pth", "-s", "third", status=1)
    assert "hold more than tensors" in done.stderr and not (home / "touched").exists()
