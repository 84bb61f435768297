"""A default model that does not load stops the run, and the advice leads past it."""

import ast
import json
import re
import shlex
from pathlib import Path

import pytest
import transformers

from mice_allennlp import Explainer, MiceError
from mice_allennlp.editors.rewrite.editor import DEFAULT_REWRITER
from mice_allennlp.engines.entailment import DEFAULT_ENTAILMENT_MODEL
from mice_allennlp.engines.instruction_model import DEFAULT_INSTRUCTION_MODEL
from mice_allennlp.engines.language_model import DEFAULT_LANGUAGE_MODEL
from mice_allennlp.engines.masked_language_model import DEFAULT_MASKED_MODEL, MULTILINGUAL_MODEL
from tests import toys


@pytest.fixture(scope="module")
def zero_shot(tmp_path_factory):
    """As wide as the real one, for the judge of reading. It finds that nothing follows."""
    tokenizer = toys.word_piece_tokenizer()
    config = toys.encoder_config("electra", tokenizer, id2label={0: "entailment", 1: "other"})
    config.hidden_size = 768
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    model.classifier.out_proj.bias.data[0] = -9
    return toys.save(tmp_path_factory.mktemp("zero_shot"), tokenizer, model)


@pytest.fixture
def break_models(tmp_path, monkeypatch, gpt, masked_lm, t5, zero_shot):
    """
    A folder with a model's name stands in for the hub. A broken model's folder is empty,
    and the instruction model's always is.
    """
    monkeypatch.chdir(tmp_path)
    models = {
        DEFAULT_LANGUAGE_MODEL: gpt,
        DEFAULT_MASKED_MODEL: masked_lm,
        MULTILINGUAL_MODEL: masked_lm,
        DEFAULT_INSTRUCTION_MODEL: t5,
        DEFAULT_ENTAILMENT_MODEL: zero_shot,
        DEFAULT_REWRITER: None,
    }

    def place(*broken):
        for name, toy in models.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).mkdir() if name in broken or not toy else Path(name).symlink_to(toy)

    return place


@pytest.mark.parametrize(
    ("language", "broken", "judges"),
    [
        ("en", [DEFAULT_ENTAILMENT_MODEL], []),
        ("de", [DEFAULT_ENTAILMENT_MODEL], ["masked_lm"]),
        ("de", [MULTILINGUAL_MODEL], ["harm"]),
    ],
)
def test_the_advice_drops_only_what_is_broken(break_models, language, broken, judges):
    def load(**overrides):
        overrides = {"editor.type": "toy", "language": language, **overrides}
        return Explainer.load(toys.counting, labels=["negative", "positive"], overrides=overrides)

    break_models(*broken)
    with pytest.raises(MiceError) as stop:
        load().explain_many(["great"], progress=False)
    assert re.findall(r"(\S+): cannot load", str(stop.value)) == broken
    advised = ast.literal_eval(re.search(r"overrides=(.*)\.$", str(stop.value))[1])
    assert list(load(**advised).judges) == judges


def test_the_judges_and_the_fallback_load_by_default_and_no_language_model(break_models):
    break_models(DEFAULT_LANGUAGE_MODEL)
    explainer = Explainer.load(toys.counting, labels=["negative", "positive"])
    assert list(explainer.judges) == ["reading", "entailment", "harm"]
    found = explainer.explain("the film was great.", find="any")
    assert found.flipped and found.verdict and found.metrics == {}


def test_the_papers_method_has_no_judges(break_models, bert):
    break_models()
    assert not Explainer.load(bert, method="paper").judges


def test_a_command_stops_and_then_goes_on_as_advised(break_models, allennlp, bert, data):
    break_models(DEFAULT_LANGUAGE_MODEL)
    command = ["mice", bert, data, "-s", "run", "--editor", DEFAULT_MASKED_MODEL, "--limit", 1]
    stopped = allennlp(*command, "-o", json.dumps({"language_model": DEFAULT_LANGUAGE_MODEL}))
    assert stopped.status != 0 and not Path("run/config.json").exists()
    assert (
        allennlp(*command, *shlex.split(re.search(r"pass (-o '.*')", stopped.err)[1])).status == 0
    )
    assert json.loads(Path("run/config.json").read_text())["metrics"] == []


def test_a_cause_needs_no_model_but_the_predictor(break_models, allennlp, tmp_path):
    break_models(DEFAULT_LANGUAGE_MODEL, DEFAULT_MASKED_MODEL, DEFAULT_ENTAILMENT_MODEL)
    explainer = Explainer.load(toys.counting, labels=["negative", "positive"])
    row = {"text": "the film was great.", "label": "negative"}
    assert explainer.explain(row, find="cause").evidence == ["great"]
    assert explainer.explain(row, contrast="gold").evidence == ["great"]
    with pytest.raises(MiceError, match="cannot load"):
        explainer.explain(row)

    data = toys.write_rows(tmp_path / "rows.jsonl", [row])
    command = ["mice", "tests.toys:counting", data, "--labels", "negative", "positive"]
    for flags in (["--find", "cause"], ["--contrast", "gold"]):
        done = allennlp(*command, "-s", flags[1], *flags)
        assert done.status == 0 and "taking out “great”" in done.out


def test_the_smallest_flip_needs_no_instruction_model(break_models):
    break_models()
    explainer = Explainer.load(toys.counting, labels=["negative", "positive"])
    assert explainer.explain("the film was great.", find="any").flipped
