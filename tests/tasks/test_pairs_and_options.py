import json
from random import Random

import numpy as np
import pytest
from allennlp.predictors import Predictor

from mice_allennlp import Explainer, MiceError
from mice_allennlp.classifiers import Target
from mice_allennlp.tasks import ClassificationTask, MultipleChoiceTask, TextPairTask
from tests import archives, toys

NO_LM = {"language_model": None, "judges": []}
QUESTION = {"article": "A B", "question": "Why?", "options": ["this", "that"]}


def test_the_prompts_are_the_papers():
    task = ClassificationTask(["text"], ["NEG", "POS"])
    assert task.prompt(task.example({"text": "x"}), "POS") == ("label: pos. input: ", "")
    assert task.prompt(task.example({"text": "x"}), None) == ("input: ", "")
    task = MultipleChoiceTask(list(QUESTION))
    assert task.prompt(task.example(QUESTION), "1") == (
        "question: Why? answer: choice1: that context: ",
        " choice0: this choice1: that",
    )


def test_the_other_side_of_a_pair_is_the_editors_context():
    task = TextPairTask(["premise", "hypothesis"], ["yes", "no"], field="Sentence1")
    example = task.example({"sentence1": "P {x}", "sentence2": "H {y}"})
    assert example.text == "P {x}"
    assert task.prompt(example, "no").before == "label: no. context: H {y} input: "


def test_labels_match_by_name_or_map_and_never_by_index():
    row = {"text": "x", "label": 1.0}
    task = ClassificationTask(["text"], ["positive", "negative"])
    with pytest.raises(MiceError, match="label_map"):
        task.gold_label(row, task.example(row))
    task = ClassificationTask(["text"], ["positive", "negative"], label_map={"1": "Positive"})
    assert task.gold_label(row, task.example(row)) == "positive"


def test_an_option_may_be_named_by_its_letter():
    task = MultipleChoiceTask(list(QUESTION))
    assert task.gold_label({**QUESTION, "answer": "B"}, task.example(QUESTION)) == "1"


@pytest.fixture(scope="module")
def entailment(tmp_path_factory):
    """The hypothesis alone decides, though both sides go through one embedder."""
    names = {"positive": "entailment", "negative": "contradiction"}
    rows = [
        {"sentence1": other["text"], "sentence2": row["text"], "gold_label": names[row["label"]]}
        for row, other in zip(toys.votes(256), toys.reviews(256, 1), strict=True)
    ]

    def layer(inputs, outputs, activation="relu"):
        return {
            "input_dim": inputs,
            "num_layers": 1,
            "hidden_dims": outputs,
            "activations": activation,
        }

    model = {
        "type": "decomposable_attention",
        "text_field_embedder": {"token_embedders": archives.WORD_VECTORS},
        "attend_feedforward": layer(16, 16),
        "matrix_attention": {"type": "dot_product"},
        "compare_feedforward": layer(32, 16),
        "aggregate_feedforward": layer(32, 2, "linear"),
    }
    return archives.train_on(tmp_path_factory.mktemp("pair"), rows, {"type": "snli"}, model, 10)


def test_only_the_chosen_side_of_a_pair_is_edited(entailment, t5):
    row = {"premise": "the cast was great.", "hypothesis": "the plot was old. the film was great."}
    found = Explainer.load(entailment, t5, overrides=NO_LM).explain(row)
    assert (found.field, found.context) == ("hypothesis", {"premise": row["premise"]})
    assert [change["old"] for change in found.changes] == ["great"]
    predicted = Predictor.from_path(entailment).predict(row["premise"], found.edited)
    assert predicted["label"] == "contradiction"
    other = Explainer.load(entailment, t5, overrides={**NO_LM, "task.field": "premise"}).explain(
        row
    )
    assert (other.original, other.context) == (row["premise"], {"hypothesis": row["hypothesis"]})


def test_a_hugging_face_model_takes_pairs_when_the_rows_have_them(mice, tmp_path):
    row = {"sentence1": "the plot was old.", "sentence2": "the film was great."}
    assert mice(toys.write_rows(tmp_path / "pairs.jsonl", [row])).status == 0
    (record,) = toys.read_rows(tmp_path / "run/edits.jsonl")
    assert (record["field"], record["context"]) == ("sentence2", {"sentence1": row["sentence1"]})


def questions(count):
    rng = Random(0)
    for row in toys.reviews(count, clauses=2):
        options = rng.sample([*toys.DECISIVE.values(), "long"], 3)
        yield row["text"], options, options.index(toys.DECISIVE[row["label"]])


@pytest.fixture(scope="module", params=["race", "stock"])
def multiple_choice(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    encoder = toys.make_encoder(folder / "encoder", "bert")
    reader = {"type": "race", "transformer_model_name": encoder, "data": str(folder)}
    (folder / "train/high").mkdir(parents=True)
    for n, (text, options, answer) in enumerate(questions(32)):
        item = {
            "article": text,
            "questions": ["was"],
            "options": [options],
            "answers": ["ABC"[answer]],
        }
        (folder / f"train/high/{n}.txt").write_text(json.dumps(item))
    config = {
        "dataset_reader": reader,
        "train_data_path": "train",
        "model": {"type": "transformer_mc", "transformer_model": encoder},
        "data_loader": {"batch_size": 8},
        "trainer": {"num_epochs": 2, "cuda_device": -1, "optimizer": {"type": "adam", "lr": 3e-3}},
    }
    path = archives.train(folder / "model", config)
    if request.param == "race":
        return path, {}, {"article": "the film was great.", "question": "was"}, "options"
    stock = {"dataset_reader": {"type": "swag", "transformer_model_name": encoder}}
    return path, {"classifier.overrides": stock}, {"prefix": "the film was great."}, "alternatives"


@pytest.mark.parametrize("count", [2, 5])
def test_an_options_gradient_comes_from_its_own_sequence(multiple_choice, t5, count):
    path, settings, row, options_key = multiple_choice
    explainer = Explainer.load(path, t5, overrides={**NO_LM, **settings})
    options = ["long", "old", "new", "loud", "great"][:count]

    def gradients(options, label):
        example = explainer.task.example({**row, options_key: options})
        return explainer.classifier.gradients(example, Target(label))

    last = gradients(options, str(count - 1))
    assert "".join(span.of("the film was great.") for span in last.spans) == "thefilmwasgreat."
    assert np.abs(last.gradients).sum() > 0
    alone = gradients([options[-1], "quiet"], "0")
    assert last.gradients == pytest.approx(alone.gradients, rel=1e-3, abs=1e-8)
    assert not np.allclose(last.gradients, gradients(options, "0").gradients, rtol=1e-3, atol=0)

    found = explainer.explain({**row, options_key: options})
    assert found.field == next(iter(row)) and found.context[options_key] == options
    assert list(found.original_probs) == [str(i) for i in range(count)] and found.edited
