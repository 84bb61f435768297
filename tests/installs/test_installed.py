"""
The package as installed in another environment, which MICE_INSTALLED names. `make test-wheel` and
`make test-stock` build one and run these. Only the second runs those with `stock` in their name.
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
SUGGEST = """
import json, random
from mice_allennlp import Span, editors, tasks
task = tasks.ClassificationTask(["text"], ["negative", "positive"])
editor = editors.T5Editor(task, {!r})
example = task.example(dict(text="the film was great."))
(found,) = editor.suggest(example, [Span(13, 18)], "negative", 4, random.Random(0))
fills = dict((each.texts[0], each.log_prob) for each in found)
print(json.dumps(fills))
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
    settings = json.dumps({"language_model": "gpt", "judges": [], "stage1.model.model_name": "t5"})
    return there("mice", "bert", "rows.jsonl", "--train-data", "train.jsonl", "-o", settings)


def assert_explained(folder):
    records = toys.read_rows(folder / "edits.jsonl")
    # The toy editor is a weak one.
    assert len(records) == 6 and sum(record["status"] == "flipped" for record in records) >= 4
    assert "<ins" in (folder / "report.html").read_text("utf-8")


def test_mice_runs_both_stages(both_stages, home):
    assert "Stage 1" in both_stages.stderr and "Traceback" not in both_stages.stderr
    assert_explained(home / "mice_runs/rows")


def assert_the_same_on_both_stacks(there, editor):
    code, here = SUGGEST.format(str(editor)), {}
    exec(code, here)
    theirs = json.loads(there("python", "-c", code).stdout.splitlines()[-1])
    assert theirs == pytest.approx(here["fills"], abs=1e-3) and len(theirs) > 2


def test_an_editor_tuned_on_the_stock_stack_opens_here(both_stages, there, home):
    assert_the_same_on_both_stacks(there, home / "mice_runs/rows/editor/model.tar.gz")


def test_allennlp_mice_explains_an_archive_with_an_editor_tuned_here(
    there, home, mice, t5, tmp_path
):
    settings = {"stage1.model.model_name": t5}
    assert mice(home / "train.jsonl", "--limit", 1, editor=None, settings=settings).status == 0
    predictor = archives.classifier(tmp_path / "bag", tokenizer={"type": "letters_digits"})
    options = [
        "--editor",
        tmp_path / "run/editor/model.tar.gz",
        "-o",
        '{"language_model": "gpt", "judges": []}',
    ]
    there("allennlp", "mice", predictor, "rows.jsonl", "-s", "second", *options)
    assert_explained(home / "second")
    assert_the_same_on_both_stacks(there, tmp_path / "run/editor/model.tar.gz")


def test_the_default_editors_engine_runs(there, home):
    """Its weights are random, so it has nothing to offer."""
    editor = toys.make_chat_model(home / "writer")
    offline = {"language_model": None, "judges": [], "fallback_editor": None}
    options = ["--editor", editor, "--limit", 1, "-o", json.dumps(offline)]
    there("mice", "bert", "rows.jsonl", "-s", "rewritten", *options)
    assert toys.read_rows(home / "rewritten/edits.jsonl")[0]["reason"] == "no_change"
    notes = json.loads((home / "rewritten/editor/labels.json").read_text())
    assert notes["labels"]["POSITIVE"]["words"][0] == "great"


def test_the_stock_stack_refuses_weights_that_hold_code(there, home):
    torch.save({"weight": archives.Touches(home / "touched")}, home / "editor.pth")
    options = ["--editor", "editor.pth", "-o", '{"language_model": null, "judges": []}']
    done = there("mice", "bert", "rows.jsonl", *options, "-s", "third", status=1)
    assert "hold more than tensors" in done.stderr and not (home / "touched").exists()
