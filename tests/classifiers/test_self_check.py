"""A model that would give wrong answers is refused at load, or used with care."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers

from mice_allennlp import Explainer, MiceError
from mice_allennlp.classifiers import HuggingFaceClassifier, Target
from mice_allennlp.tasks import Example
from tests import toys

TOY = {"editor.type": "toy", "language_model": None, "judges": []}
TEXT = "the plot was long. the cast was great."


@pytest.fixture
def altered(tmp_path):
    """A copy of a model's folder, without some files, or with other keys in its JSON files."""

    def copy(model, without=(), **files):
        folder = shutil.copytree(model, tmp_path / "copy", ignore=shutil.ignore_patterns(*without))
        for name, keys in files.items():
            file = folder / f"{name}.json"
            file.write_text(json.dumps({**json.loads(file.read_text()), **keys}))
        return str(folder)

    return copy


@pytest.mark.parametrize("role", ["predictor", "editor", "language model"])
def test_a_folder_with_no_tokenizer_is_refused(altered, bert, t5, gpt, role):
    models = {"predictor": bert, "editor": t5, "language model": gpt}
    models[role] = altered(models[role], ["tokenizer*"])
    settings = {"language_model": models["language model"], "judges": []}
    with pytest.raises(MiceError, match=f"the {role} has no tokenizer files"):
        explainer = Explainer.load(models["predictor"], models["editor"], overrides=settings)
        explainer.explain("the film was great.")


def test_a_head_that_would_be_random_is_refused(altered, bert, tmp_path):
    encoder = altered(toys.make_encoder(tmp_path / "e", "bert"), config={"architectures": None})
    with pytest.raises(MiceError, match='no weights for "classifier.bias"'):
        Explainer.load(encoder, overrides=TOY)


@pytest.mark.parametrize(
    "config, message",
    [
        ({"id2label": {0: "same", 1: "same"}}, 'two labels named "same"'),
        ({"problem_type": "regression"}, "regression"),
    ],
)
def test_labels_that_cannot_compete_are_refused(altered, bert, config, message):
    with pytest.raises(MiceError, match=message):
        Explainer.load(altered(bert, config=config), overrides=TOY)


def test_weights_that_give_nan_are_refused(altered, bert):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(bert)
    model.classifier.weight.data[0, 0] = torch.nan
    with pytest.raises(MiceError, match="not finite"):
        Explainer.load(toys.save(altered(bert), model), overrides=TOY)


@pytest.mark.parametrize(
    "function, message",
    [
        (lambda texts, rng=np.random.default_rng(0): rng.dirichlet([1, 1], len(texts)), "chance"),  # noqa: B008
        (lambda texts: ["neutral"] * len(texts), "or one of"),
        (lambda texts: [{"label": "positive", "score": 1}] * len(texts), "must return one row"),
    ],
)
def test_a_function_that_is_random_or_gives_something_else_is_refused(
    counting_explainer, function, message
):
    with pytest.raises(MiceError, match=message):
        counting_explainer(function)


def test_a_function_may_return_a_tensor_as_its_model_gives_it(counting_explainer):
    def function(texts):
        return torch.tensor(np.array(toys.counting(texts)), requires_grad=True)

    (scores,) = counting_explainer(function).score([TEXT])
    assert [*scores.values()] == pytest.approx(toys.counting([TEXT])[0], abs=1e-6)


def test_a_name_that_leads_to_no_function_is_refused():
    with pytest.raises(MiceError, match="tests.toys:NOUNS: this list is no function"):
        Explainer.load("tests.toys:NOUNS", labels=["a", "b"], overrides=TOY)


def test_a_model_that_padding_moves_gets_no_batches(counting_explainer, caplog):
    def padded(texts):
        longest = max(map(len, texts))
        return toys.counting([text + " awful" * (len(text) < longest) for text in texts])

    found = counting_explainer(padded).score(["great", "the film was great"])
    assert found[0] == found[1] and "one at a time" in caplog.text


def test_the_home_folder_is_expanded(bert, archive, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name, model in (("bert", bert), ("model.tar.gz", archive)):
        (tmp_path / name).symlink_to(model)
        assert Explainer.load(f"~/{name}", overrides=TOY).explain(TEXT).flipped


def test_a_tokenizer_that_cuts_on_the_left_leaves_the_start_unread(altered, bert):
    sides = {"truncation_side": "left", "padding_side": "left"}
    explainer = Explainer.load(altered(bert, tokenizer_config=sides), overrides=TOY)
    text = "the film was awful. " + "the plot was long. " * 30 + "the cast was great."
    found = explainer.explain(text)
    assert found.unread_from is None and len(text) - 200 < found.unread_until < len(text) - 100
    assert found.flipped and found.edited.startswith(text[: found.unread_until])
    # The model sees just what it would of the read part alone, so the gradients must be those.
    example, start = explainer.task.example({"text": text}), found.unread_until
    whole, part = (
        explainer.classifier.gradients(each, Target("POSITIVE"))
        for each in (example, example.with_text(text[start:]))
    )
    assert [span.of(text) for span in whole.spans][-3:] == ["gr", "eat", "."]
    assert whole.embeddings[-3:] == pytest.approx(part.embeddings[-3:])
    assert explainer.score([TEXT, text])[0] == pytest.approx(explainer.score([TEXT])[0], abs=0.01)


@pytest.mark.parametrize("kind, limit", [("bert", 128), ("roberta", 127)])
def test_a_tokenizer_cannot_claim_more_than_the_table_of_positions(tmp_path, kind, limit):
    tokenizer = toys.word_piece_tokenizer()
    tokenizer.model_max_length = 4096
    config = toys.encoder_config(kind, tokenizer)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    classifier = HuggingFaceClassifier(toys.save(tmp_path, tokenizer, model))
    long = Example({"text": TEXT * 50}, "text", "text", ())
    assert classifier.max_length == limit and np.isfinite(classifier.logits([long])).all()
    with pytest.raises(MiceError, match=f"Use {limit} or less"):
        HuggingFaceClassifier(str(tmp_path), max_length=limit + 1)


def test_a_slow_tokenizers_tokens_are_found_in_the_text(tmp_path):
    letters = sorted(set(TEXT) - {" "})
    (tmp_path / "v").write_text("".join(f"{c} 1\n{c}@@ 1\n" for c in letters))
    (tmp_path / "m").write_text("x y 1\n")
    tokenizer = transformers.BertweetTokenizer(str(tmp_path / "v"), str(tmp_path / "m"))
    config = toys.encoder_config("bert", tokenizer)
    config.pad_token_id = tokenizer.pad_token_id
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    explainer = Explainer.load(toys.save(tmp_path / "model", tokenizer, model), overrides=TOY)
    assert not explainer.classifier.tokenizer.is_fast
    found = explainer.classifier.gradients(
        explainer.task.example({"text": TEXT}), Target("LABEL_0")
    )
    assert "".join(span.of(TEXT) for span in found.spans) == TEXT.replace(" ", "")
    assert 100 < explainer.explain(f"{TEXT} " * 9, max_calls=8).unread_from < 200


def test_failing_gradients_give_way_to_occlusion(bert, monkeypatch, caplog):
    def fail(*_):
        raise AssertionError("call model.train() first")

    monkeypatch.setattr(HuggingFaceClassifier, "gradients", fail)
    assert Explainer.load(bert, overrides=TOY).explain(TEXT).flipped
    assert "gradients fail (AssertionError: call model.train() first)" in caplog.text


def test_occlusion_takes_no_gradient_and_keeps_to_the_rows_calls(bert, monkeypatch):
    explainer = Explainer.load(bert, overrides={**TOY, "masker": "occlusion"})
    monkeypatch.setattr(HuggingFaceClassifier, "gradients", None)
    found = explainer.explain("the plot was long. " * 5 + "the cast was great.", max_calls=28)
    assert found.flipped and found.predictor_calls <= 28


def test_a_model_that_is_loaded_already_is_left_as_it_was(bert):
    classifier = HuggingFaceClassifier(bert)
    classifier.gradients = None
    assert not Explainer.load(classifier, overrides=TOY).classifier.has_gradients
    assert classifier.has_gradients
