"""A run folder never decides alone what is contacted, imported, unpickled or read."""

import argparse
import json
import shlex
import sys
from pathlib import Path

import pytest

from mice_allennlp import Explanations, MiceError, compare
from mice_allennlp.commands import resolving
from mice_allennlp.commands.options import add_arguments
from mice_allennlp.config.layers import merged
from mice_allennlp.config.resuming.trust import require_confirmed
from mice_allennlp.messages.advice import for_command
from tests import toys
from tests.chat_server import ChatServer

LABELS = ["--labels", "negative", "positive"]
PLAIN = ["-o", json.dumps({"editor.type": "toy", "language_model": None, "judges": []})]
COUNTING = "tests.toys:counting"
EDITS, CONFIG = Path("run/edits.jsonl"), Path("run/config.json")
PARTS = """
from mice_allennlp.maskers import RandomMasker
from mice_allennlp.probes import Probe

class Masker(RandomMasker):
    pass

class Negation(Probe.by_name("negation")):
    pass
"""


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running
        running.shutdown()


@pytest.fixture
def was_imported(tmp_path, monkeypatch):
    """Whether `their_parts` has been, since the last time that this was asked."""
    (tmp_path / "their_parts.py").write_text(PARTS)
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda: sys.modules.pop("their_parts", None) is not None
    sys.modules.pop("their_parts", None)


def advice(outcome):
    assert outcome.status == 1 and "does not decide that alone" in outcome.err
    return shlex.split(outcome.err.partition("add this to the command: ")[2])


def keep_one_line():
    EDITS.write_bytes(EDITS.read_bytes().splitlines(keepends=True)[0])


@pytest.mark.parametrize("name", ["mice", "mice-probe", "mice-evaluate"])
def test_a_stored_endpoint_and_key_wait_for_the_command(allennlp, server, monkeypatch, name):
    monkeypatch.setenv("KEY_OF_THE_TEST", "secret")
    rows = [{"text": text, "edited": "awful"} for text in ("it was great.", "he was great.")]
    command = [name, "mock", toys.write_rows(Path("rows.jsonl"), rows), "-s", "run", *PLAIN]
    command += {
        "mice-probe": ["--probe", "negation"],
        "mice-evaluate": ["--original-field", "text"],
    }.get(name, [])
    key = ["-o", '{"classifier.client.key_variable": "KEY_OF_THE_TEST"}']
    assert allennlp(*command, *LABELS, "--endpoint", server.url, *key).status == 0
    keep_one_line()
    Path("run/replies.sqlite").unlink()
    server.requests.clear()
    refused = allennlp(*command)
    assert f"send your texts to {server.url}" in refused.err
    assert "KEY_OF_THE_TEST as a key" in allennlp(*command, "--endpoint", server.url).err
    assert not server.requests
    assert allennlp(*command, *advice(refused)).status == 0
    assert server.requests and server.keys == {"Bearer secret"}
    assert len(toys.read_rows(EDITS)) == 2


def test_a_stored_class_is_imported_only_if_the_command_names_it(allennlp, data, was_imported):
    command = ["mice", COUNTING, data, "-s", "run", "--limit", 2, *LABELS, *PLAIN]
    assert allennlp(*command, "-o", '{"masker.type": "their_parts.Masker"}').status == 0
    assert was_imported()
    keep_one_line()
    refused = allennlp(*command)
    assert "import their_parts.Masker" in refused.err
    assert advice(allennlp("mice-serve", COUNTING, "run", "--port", 0)) == advice(refused)
    assert "masker.type" in allennlp(*command, "-o", '{"masker.type": "random"}').err
    assert allennlp("mice-compare", "run", COUNTING, *LABELS).status == 0
    assert allennlp("mice-report", "run").status == 0
    assert len(compare("run", toys.counting, labels=LABELS[1:])) == len(Explanations.open("run"))
    assert not was_imported()
    assert "1 of 2 rows are done" in allennlp(*command, *advice(refused)).err and was_imported()
    assert allennlp(*command, "--force").status == 0 and not was_imported()


def test_a_probes_flag_names_its_class(allennlp, data, was_imported):
    command = ["mice-probe", COUNTING, data, "-s", "run", *LABELS]
    assert allennlp(*command, "--probe", "their_parts.Negation").status == 0 and was_imported()
    refused = allennlp(*command)
    assert not was_imported()
    for naming in (advice(refused), ["--probe", "their_parts.Negation"]):
        assert "6 of 6 rows are done" in allennlp(*command, *naming).err


def test_a_class_that_the_command_leaves_out_is_missed_unimported(allennlp, data, was_imported):
    command = ["mice-probe", COUNTING, data, "-s", "run", *LABELS, "--probe", "typos"]
    assert allennlp(*command, "--probe", "their_parts.Negation").status == 0 and was_imported()
    for _ in ("with its config", "without"):
        refused = allennlp(*command)
        assert refused.status == 1 and 'probes.1.type ("their_parts.Negation", now' in refused.err
        CONFIG.unlink(missing_ok=True)
    assert not was_imported()


def test_a_stored_config_cannot_read_the_environment(allennlp, data, monkeypatch):
    monkeypatch.setenv("KEY_OF_THE_TEST", "secret")
    command = ["mice", COUNTING, data, "-s", "run", "--limit", 1, *LABELS, *PLAIN]
    allennlp(*command)
    CONFIG.write_text(CONFIG.read_text() + ' + {avoid: [std.extVar("KEY_OF_THE_TEST")]}')
    outcome = allennlp(*command)
    assert "config.json: it is damaged" in outcome.err and "secret" not in outcome.err


@pytest.mark.parametrize("section", ["classifier", "task", "data"])
def test_a_stored_config_with_a_mangled_section_is_named(allennlp, data, section):
    command = ["mice", COUNTING, data, "-s", "run", "--limit", 1, *LABELS, *PLAIN]
    allennlp(*command)
    CONFIG.write_text(json.dumps({**json.loads(CONFIG.read_text()), section: "mine"}))
    for words in (command, ["mice-report", "run"]):
        outcome = allennlp(*words)
        assert outcome.status == 1 and f'config.json: its "{section}" is damaged' in outcome.err


GIVEN = {"classifier": {"path": "model.tar.gz"}}
URL = "http://127.0.0.1:1/it's here"
CHAT = {"type": "chat", "path": "./mock", "endpoint": URL}


@pytest.mark.parametrize(
    "stored, act",
    [
        ({"editor": CHAT}, f"send your texts to {URL}"),
        ({"judges": ["masked_lm", CHAT]}, "send your texts"),
        ({"editor.path": URL}, f"download {URL}"),
        ({"train_data": URL}, "download"),
        ({"classifier.client.replies": "../notes.db"}, "replies in ../notes.db"),
        ({"probes": [{"type": "swap", "path": URL}]}, "download"),
        ({"language_model": "someone/their-model"}, "download someone/their-model"),
        ({"audit.encoder": "someone/their-model"}, "download someone/their-model"),
        ({"searcher": "their.Class"}, "import their.Class"),
        ({"task.type": "their.Class"}, "import their.Class"),
        ({"metrics": ["flip_rate", "their.Class"]}, "import their.Class"),
        ({"fallback_editor": "their.Class"}, "import their.Class"),
        ({"classifier.predictor": "their.Class"}, "import their.Class"),
        ({"data.reader": "their.Class"}, "import their.Class"),
        ({"classifier.overrides": {"model.type": "their.Class"}}, "classifier.overrides"),
        ({"classifier.trusted": ["their.Class"]}, "classifier.trusted"),
        ({"classifier.trust_remote_code": True}, "classifier.trust_remote_code"),
        ({"classifier.type": "sklearn"}, "unpickle model.tar.gz"),
        ({"classifier.type": "callable"}, "import model.tar.gz"),
        ({"stage1.trainer.optimizer": "their.Class"}, "import their.Class"),
        ({"stage1.trainer.optimizer.optimizers.labels.type": "their.Class"}, "import their.Class"),
        ({"stage1.trainer.callbacks": [{"type": "wandb"}]}, "tune the editor with"),
    ],
)
def test_each_setting_that_reaches_outside_is_named_with_advice_that_works(stored, act):
    with pytest.raises(MiceError, match=act) as refusal:
        require_confirmed(Path("run"), merged(stored), GIVEN)
    add_arguments("mice", parser := argparse.ArgumentParser())
    words = shlex.split(
        for_command(refusal.value.wordings).partition("add this to the command: ")[2]
    )
    given = resolving.given_settings(parser.parse_args(["model.tar.gz", "rows.csv", *words]))
    require_confirmed(Path("run"), merged(stored), given)


def test_texts_and_local_files_that_look_like_more_need_no_naming():
    stored = {
        "classifier": {"labels": ["their.Class"], "prompt": URL, "output": "head.logits"},
        "task": {"field": "review.text", "columns": {"type": "a.b", "endpoint": "url"}},
        "describe": {"endpoint": URL, "type": "a.b"},
        "avoid": [URL, "example.org"],
        "protect": {"patterns": ["a.b"]},
        "probes": [{"type": "swap", "path": "groups.json"}],
        "editor": {"path": "editor.tar.gz", "base_model": "google-t5/t5-base"},
        "train_data": "train.csv",
        "data": {"path": "rows.csv", "split": "test.v2"},
        "stage1": {"trainer": {"optimizer": {"type": "sgd", "lr": 0.1}, "num_epochs": 2}},
    }
    assert require_confirmed(Path("run"), stored, GIVEN) is None
