"""A default model that does not load stops the run, and the advice leads past it."""

import ast
import json
import re
import shlex
from pathlib import Path

import pytest

from mice_allennlp import Explainer, MiceError
from mice_allennlp.config.parts import forget_shared_models
from mice_allennlp.nn.instruction_model import DEFAULT_INSTRUCTION_MODEL
from mice_allennlp.nn.language_model import DEFAULT_LANGUAGE_MODEL
from mice_allennlp.nn.masked_language_model import DEFAULT_MASKED_MODEL, MULTILINGUAL_MODEL
from tests import toys


@pytest.fixture
def break_models(tmp_path, monkeypatch, gpt, masked_lm, t5):
    """A folder with a model's name stands in for the hub. A broken model's folder is empty."""
    monkeypatch.chdir(tmp_path)
    models = {
        DEFAULT_LANGUAGE_MODEL: gpt,
        DEFAULT_MASKED_MODEL: masked_lm,
        MULTILINGUAL_MODEL: masked_lm,
        DEFAULT_INSTRUCTION_MODEL: t5,
    }

    def place(*broken):
        for name, toy in models.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).mkdir() if name in broken else Path(name).symlink_to(toy)

    forget_shared_models()
    yield place
    forget_shared_models()


@pytest.mark.parametrize(
    ("language", "broken", "judges"),
    [
        ("en", [DEFAULT_LANGUAGE_MODEL], ["masked_lm", "instruction"]),
        ("en", [DEFAULT_INSTRUCTION_MODEL], ["masked_lm"]),
        ("en", [DEFAULT_LANGUAGE_MODEL, DEFAULT_MASKED_MODEL, DEFAULT_INSTRUCTION_MODEL], []),
        ("de", [MULTILINGUAL_MODEL], []),
    ],
)
def test_the_advice_drops_only_what_is_broken(break_models, language, broken, judges):
    def load(**overrides):
        overrides = {"editor.type": "toy", "language": language, **overrides}
        return Explainer.load(toys.counting, labels=["negative", "positive"], overrides=overrides)

    break_models(*broken)
    with pytest.raises(MiceError) as stop:
        load()
    assert re.findall(r"(\S+): cannot load", str(stop.value)) == broken
    advised = ast.literal_eval(re.search(r"overrides=(.*)\.$", str(stop.value))[1])
    assert list(load(**advised)._judges) == judges


def test_a_command_stops_and_then_goes_on_as_advised(break_models, allennlp, bert, data):
    break_models(DEFAULT_LANGUAGE_MODEL, DEFAULT_INSTRUCTION_MODEL)
    command = ["mice", bert, data, "-s", "run", "--editor", DEFAULT_MASKED_MODEL, "--limit", 1]
    stopped = allennlp(*command)
    assert stopped.status != 0 and not Path("run/config.json").exists()
    assert (
        allennlp(*command, *shlex.split(re.search(r"pass (-o '.*')", stopped.err)[1])).status == 0
    )
    stored = json.loads(Path("run/config.json").read_text())
    assert stored["language_model"] is None
    assert [judge["type"] for judge in stored["judges"]] == ["masked_lm"]
