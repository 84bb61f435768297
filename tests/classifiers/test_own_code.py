"""Models that need the user's code or another library. Each test follows a message's advice."""

import importlib
import json
import shutil
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
import skops.io
import torch
import transformers
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from mice_allennlp import Explainer, MiceError
from tests import advice, toys
from tests.advice import TOY

TEXT = "the plot was long. the cast was great."
SPLIT = "def split_words(text):\n    return text.replace('.', '').split()\n"
# It has BERT's weights and no others, and gives the opposite answer.
CONTRARY = """
from transformers import BertConfig, BertForSequenceClassification

open("imported", "w").close()


class OwnConfig(BertConfig):
    model_type = "contrary"


class {name}(BertForSequenceClassification):
    config_class = {config}

    def forward(self, **inputs):
        return (-super().forward(**inputs).logits,)
"""


def first_record():
    return toys.read_rows(Path("run/edits.jsonl"))[0]


def probabilities(model, tokenizer, text):
    with torch.no_grad():
        return model(**tokenizer(text, return_tensors="pt"))[0].softmax(-1)[0].tolist()


def opposite(bert, text):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(bert)
    return probabilities(model, transformers.AutoTokenizer.from_pretrained(bert), text)[::-1]


def assert_scores(record, expected):
    assert list(record["original_probs"].values()) == pytest.approx(expected, abs=1e-4)


@pytest.fixture
def pickled(write_module, monkeypatch):
    """Saves a pipeline whose tokenizer is the given module's, and gives its `predict_proba`."""

    def save(module, file, dump=joblib.dump):
        scope = {"__name__": module}
        exec(SPLIT, scope)
        words = CountVectorizer(tokenizer=scope["split_words"], token_pattern=None)
        rows = toys.reviews(40)
        model = make_pipeline(words, LogisticRegression())
        model.fit([row["text"] for row in rows], [row["label"] for row in rows])
        with monkeypatch.context() as saving:
            saving.setitem(sys.modules, module, type(sys)(module))
            sys.modules[module].split_words = scope["split_words"]
            dump(model, file)
        return lambda text: model.predict_proba([text])[0]

    return save


@pytest.mark.parametrize("module", ["__main__", "my_code"])
def test_a_pickle_whose_tokenizer_is_the_users(pickled, write_module, explain_one, module):
    own = pickled(module, "model.joblib")
    write_module("my_code", SPLIT)
    refused = explain_one("model.joblib")
    assert refused.status == 1 and "scikit-learn that saved" not in refused.err
    assert explain_one("model.joblib", *advice.flags(refused.err)).status == 0
    assert_scores(first_record(), own(first_record()["original"]))


def test_a_skops_file_whose_tokenizer_is_the_users(pickled, write_module, explain_one):
    pickled("__main__", "model.skops", skops.io.dump)
    write_module("my_code", SPLIT)
    trusting = advice.flags(explain_one("model.skops").err)
    including = advice.flags(explain_one("model.skops", *trusting).err)
    assert explain_one("model.skops", *trusting, *including).status == 0


def test_such_a_pickle_in_python(pickled, write_module, monkeypatch, tmp_path):
    pickled("__main__", "model.pkl")
    with pytest.raises(MiceError, match="from my_code import split_words$") as refused:
        Explainer.load("model.pkl", overrides=TOY)
    write_module("my_code", SPLIT)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", type(sys)("__main__"))
    exec(str(refused.value).rpartition("run: ")[2], vars(sys.modules["__main__"]))
    assert Explainer.load("model.pkl", overrides=TOY).explain(TEXT).flipped


@pytest.fixture
def saved_as(bert, write_module, monkeypatch, tmp_path):
    """A copy of a model's folder with other keys in its config."""
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "hf"))
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("transformers asked a question"))
    monkeypatch.syspath_prepend(tmp_path / "hf")

    def save(name, model=bert, **keys):
        file = Path(shutil.copytree(model, tmp_path / f"saved_{name}"), "config.json")
        keys = {**json.loads(file.read_text()), "architectures": [name], **keys}
        file.write_text(json.dumps(keys))
        return file.parent

    return save


@pytest.mark.parametrize(
    "name, config, model_type",
    [
        ("Contrary", "BertConfig", "bert"),
        ("ContraryForSequenceClassification", "OwnConfig", "contrary"),
    ],
)
def test_a_class_of_the_users(saved_as, write_module, explain_one, bert, name, config, model_type):
    folder = saved_as(name, model_type=model_type)
    write_module("MODULE", CONTRARY.format(name=name, config=config))
    refused = explain_one(folder)
    assert refused.status == 1 and f"saved as {name}" in refused.err
    assert explain_one(folder, *advice.flags(refused.err)).status == 0
    assert_scores(first_record(), opposite(bert, first_record()["original"]))


def test_a_stock_model_under_another_name(saved_as, bert):
    folder = str(saved_as("BertForMultiClassReviews"))
    with pytest.raises(MiceError) as refused:
        Explainer.load(folder, overrides=TOY)
    found = Explainer.load(folder, overrides=TOY | advice.overrides(refused)).explain(TEXT)
    assert_scores(vars(found), opposite(bert, TEXT)[::-1])


def test_a_class_of_the_users_in_memory(bert, write_module, monkeypatch, tmp_path):
    write_module("own_class", CONTRARY.format(name="InMemory", config="BertConfig"))
    monkeypatch.syspath_prepend(tmp_path)
    model = importlib.import_module("own_class").InMemory.from_pretrained(bert)
    parts = model, transformers.AutoTokenizer.from_pretrained(bert)
    explainer = Explainer.load(parts, overrides=TOY)
    assert explainer.classifier.has_gradients
    assert_scores(vars(explainer.explain(TEXT)), opposite(bert, TEXT))
    monkeypatch.setattr(type(model), "forward", lambda self, ids: ids)
    with pytest.raises(MiceError, match="InMemory does not turn.*Give a function"):
        Explainer.load(parts, overrides=TOY)


@pytest.mark.parametrize(
    "auto, config",
    [("AutoModelForSequenceClassification", "OwnConfig"), ("AutoModel", "BertConfig")],
)
def test_remote_code(saved_as, explain_one, bert, auto, config):
    name, keys = f"Remote{config}", {}
    auto_map = {auto: f"own.{name}"}
    if config == "OwnConfig":
        auto_map["AutoConfig"], keys["model_type"] = "own.OwnConfig", "contrary"
    folder = saved_as(name, auto_map=auto_map, **keys)
    (folder / "own.py").write_text(CONTRARY.format(name=name, config=config))
    refused = explain_one(folder)
    assert refused.status == 1 and not Path("imported").exists()
    assert explain_one(folder, *advice.flags(refused.err)).status == 0
    assert_scores(first_record(), opposite(bert, first_record()["original"]))
    assert "does not decide that alone" in explain_one(folder).err


def test_a_prompted_model_with_remote_code(saved_as, gpt):
    auto_map = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Writer"}
    folder = saved_as("Writer", gpt, model_type="writer", auto_map=auto_map)
    (folder / "own.py").write_text(
        "from transformers import GPT2Config, GPT2LMHeadModel\n"
        "class Config(GPT2Config):\n    model_type = 'writer'\n"
        "class Writer(GPT2LMHeadModel):\n    config_class = Config\n"
    )
    settings = TOY | {"language_model": str(folder), "judges": []}
    with pytest.raises(MiceError, match="Only the predictor may"):
        Explainer.load(toys.counting, labels="ab", overrides=settings).explain(TEXT)
    settings = TOY | {"classifier.prompt": "{text}", "classifier.labels": ["awful", "great"]}
    with pytest.raises(MiceError) as refused:
        Explainer.load(str(folder), overrides=settings)
    settings |= advice.overrides(refused)
    ours, stock = (Explainer.load(str(each), overrides=settings) for each in (folder, gpt))
    assert type(ours.classifier.model).__name__ == "Writer"
    assert ours.explain(TEXT).original_probs == stock.explain(TEXT).original_probs


@pytest.fixture
def setfit_model(bert, monkeypatch):
    """Its head knows numbers, whose names are not in alphabetical order."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    from setfit import SetFitModel

    model = SetFitModel.from_pretrained(bert, labels=["positive", "negative"])
    rows = toys.reviews(30)
    model.fit([row["text"] for row in rows], [model.labels.index(row["label"]) for row in rows], 1)
    return model


def test_setfit(setfit_model, explain_one, tmp_path):
    setfit_model.save_pretrained(tmp_path / "setfit")
    refused = explain_one("setfit")
    assert refused.status == 1 and "SetFit" in refused.err
    assert explain_one("setfit", *advice.flags(refused.err)).status == 0
    in_memory = vars(Explainer.load(setfit_model, overrides=TOY).explain(TEXT))
    for record in (first_record(), in_memory):
        assert_scores(record, setfit_model.predict_proba(record["original"]).tolist())
        assert setfit_model.predict(record["edited"]) == record["contrast_label"]
    assert "would unpickle setfit" in explain_one("setfit").err


def test_a_multi_label_setfit_model(setfit_model):
    from sklearn.multioutput import MultiOutputClassifier

    texts = [row["text"] for row in toys.reviews(30)]
    setfit_model.labels, setfit_model.multi_target_strategy = ["great", "long"], "multi-output"
    setfit_model.model_head = MultiOutputClassifier(LogisticRegression())
    setfit_model.fit(texts, [[int(w in text) for w in setfit_model.labels] for text in texts], 1)
    found = Explainer.load(setfit_model, overrides=TOY).explain(TEXT)
    own = setfit_model.predict_proba(TEXT)[:, 1].tolist()
    assert found.original_probs == pytest.approx({"great": own[0], "long": own[1]}, abs=1e-4)


@pytest.mark.parametrize("method", ["lora", "prompt"])
def test_a_peft_model_in_memory(bert, method):
    import peft

    torch.manual_seed(0)
    config = {
        "lora": peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False, lora_alpha=2000),
        "prompt": peft.PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=70),
    }[method]
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
    base = transformers.AutoModelForSequenceClassification.from_pretrained(bert)
    model = peft.get_peft_model(base, config).eval()
    own = probabilities(model, tokenizer, TEXT)
    assert not np.allclose(np.log(own), np.log(opposite(bert, TEXT)[::-1]), atol=0.01)
    pipeline = transformers.pipeline("text-classification", model=model, tokenizer=tokenizer)
    for given in [(model, tokenizer), pipeline]:
        explainer = Explainer.load(given, overrides=TOY)
        found = explainer.explain(TEXT)
        assert explainer.classifier.has_gradients
        assert np.log(list(found.original_probs.values())) == pytest.approx(np.log(own), abs=1e-3)
    # The tokenizer allows 64 tokens, and the learned prompt leaves 128 - 70 positions.
    assert explainer.classifier.max_length == {"lora": 64, "prompt": 58}[method]
    assert probabilities(model, tokenizer, TEXT) == own
    with pytest.raises(MiceError, match="and its tokenizer"):
        Explainer.load(model, overrides=TOY)


def test_a_prompted_peft_model(gpt):
    import peft

    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(gpt)
    config = peft.LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False, fan_in_fan_out=True)
    model = peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(gpt), config)
    settings = TOY | {"classifier.prompt": "{text}", "classifier.labels": ["awful", "great"]}
    adapted = Explainer.load((model, tokenizer), overrides=settings).explain(TEXT).original_probs
    base = Explainer.load(gpt, overrides=settings).explain(TEXT).original_probs
    merged = Explainer.load((model.merge_and_unload(), tokenizer), overrides=settings)
    assert adapted == pytest.approx(merged.explain(TEXT).original_probs, abs=1e-4)
    assert adapted != pytest.approx(base, abs=1e-3)
