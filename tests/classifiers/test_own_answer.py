"""A label, and so a flip, is what the user's own call returns."""

from pathlib import Path

import joblib
import numpy as np
import pytest
import torch
import transformers
from allennlp.models import BasicClassifier, load_archive
from allennlp.predictors import Predictor, TextClassifierPredictor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from mice_allennlp import Explainer, Explanations, MiceError, compare, probe, tune_editor
from mice_allennlp.classifiers.many_rows import predictions
from tests import toys

PLAIN = {"editor.type": "toy", "language_model": None, "judges": []}
TEXT = "the film was great. the cast was long."
TEXTS = [row["text"] for row in toys.votes(200, seed=1)]
Auto = transformers.AutoModelForSequenceClassification


def load(predictor, labels=None, **classifier):
    return Explainer.load(predictor, labels=labels, overrides={**PLAIN, "classifier": classifier})


def fitted(last, classes):
    """A third of its labels are noise, so that many texts lie near a boundary."""
    rows, rng = toys.votes(120), np.random.default_rng(0)
    labels = [(row["label"] == "positive") + 2 * ("long" in row["text"]) for row in rows]
    noisy = np.where(rng.random(120) < 1 / 3, rng.integers(4, size=120), labels) % classes
    return make_pipeline(CountVectorizer(), last).fit([row["text"] for row in rows], noisy)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "last, classes",
    [
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.3), 2),
        (FixedThresholdClassifier(SVC(), threshold=0.5), 2),
        (TunedThresholdClassifierCV(LogisticRegression(), thresholds=[0.3, 0.7], cv=2), 2),
        (SVC(probability=True, class_weight={1: 2}, random_state=0), 2),
        (SVC(kernel="linear"), 4),
        (SVC(decision_function_shape="ovo"), 3),
        (SVC(decision_function_shape="ovo"), 4),
    ],
    ids=["fixed", "fixed margin", "tuned", "Platt", "four classes", "ovo of 3", "ovo of 4"],
)
def test_scikit_learns_predict_decides(last, classes):
    model = fitted(last, classes)
    explainer, own = load(model), [str(label) for label in model.predict(TEXTS)]
    found = predictions(explainer.classifier, [explainer.task.example({"text": t}) for t in TEXTS])
    assert [each.label for each in found] == own
    overruled = [
        text
        for text, each in zip(TEXTS, found, strict=True)
        if max(each.probs, key=each.probs.get) != each.label
    ]
    assert overruled and len(overruled) < len(TEXTS) / 2  # The scores still guide.
    records = explainer.explain_many([*overruled[:2], TEXT], progress=False, max_calls=60)
    assert any(record.flipped for record in records)
    for record in records:
        before, after = map(str, model.predict([record.original, record.edited]))
        assert (record.original_label, record.flipped) == (before, after == record.contrast_label)


def shifted(threshold):
    return fitted(FixedThresholdClassifier(LogisticRegression(), threshold=threshold), 2)


def test_predict_decides_in_a_probe_a_comparison_and_an_evaluation(allennlp):
    model, texts = shifted(0.2), TEXTS[:12]
    probed = probe(model, texts, swap={"up": ["great"], "down": ["awful"]})
    replayed = compare(probe(shifted(0.5), texts, swap={"up": ["great"], "down": ["awful"]}), model)
    pairs = [{"original": each.original, "edited": each.edited} for each in probed]
    joblib.dump(model, "model.joblib")
    data = toys.write_rows(Path("pairs.jsonl"), pairs)
    allennlp(
        "mice-evaluate",
        "model.joblib",
        data,
        "-s",
        "run",
        "-o",
        '{"language_model": null, "judges": []}',
    )
    before, after = (model.predict([pair[key] for pair in pairs]) for key in pairs[0])
    assert (before != shifted(0.5).predict([pair["original"] for pair in pairs])).any()
    own = [(str(old), old != new) for old, new in zip(before, after, strict=True)]
    for records in (probed, replayed, Explanations.open("run")):
        assert [(each.original_label, each.flipped) for each in records] == own


class Eager(OneVsRestClassifier):
    def predict(self, features):
        return (self.predict_proba(features) > 0.01).astype(int)


def test_a_multi_label_models_predict_decides_unless_a_threshold_is_given():
    topics = np.array([["great" in text, "long" in text] for text in TEXTS])
    model = make_pipeline(CountVectorizer(), Eager(LogisticRegression())).fit(TEXTS, topics)
    text, labels = "the film was new.", ["praise", "length"]
    assert model.predict([text])[0, 1] == 1 and model.predict_proba([text])[0, 1] < 0.5
    assert "already" in load(model, labels).explain(text, "length").message
    assert load(model, labels, threshold=0.5).explain(text, "length").flipped


def scores_of(pipeline, text):
    return {each["label"]: each["score"] for each in pipeline([text], top_k=None)[0]}


def test_a_pipelines_tokenizer_arguments_count():
    """FNet has no attention mask, so its padding is part of its input."""
    torch.manual_seed(0)
    tokenizer = toys.word_piece_tokenizer()
    tokenizer.model_input_names = ["input_ids", "token_type_ids"]
    model = Auto.from_config(toys.encoder_config("fnet", tokenizer, initializer_range=0.3)).eval()
    arguments = {"padding": "max_length", "max_length": 48}
    plain, padded = (
        transformers.pipeline("text-classification", model, tokenizer=tokenizer, **each)
        for each in ({}, arguments)
    )
    own = [scores_of(padded, text) for text in (TEXT, "a film")]
    assert own[0] != pytest.approx(scores_of(plain, TEXT), abs=0.01)
    for explainer in (load(padded), load((model, tokenizer), tokenizer_args=arguments)):
        assert explainer.score([TEXT, "a film"]) == [pytest.approx(e, abs=1e-4) for e in own]
    found = load(padded).explain(TEXT, max_calls=40)
    assert found.edited_probs == pytest.approx(scores_of(padded, found.edited), abs=1e-4)


@pytest.mark.parametrize(
    "problem, function",
    [("multi_label_classification", "softmax"), ("single_label_classification", "sigmoid")],
)
def test_a_pipelines_function_counts(bert, problem, function):
    model = Auto.from_pretrained(bert, problem_type=problem)
    pipeline = transformers.pipeline(
        "text-classification", model, tokenizer=bert, function_to_apply=function
    )
    assert load(pipeline).score([TEXT]) == [pytest.approx(scores_of(pipeline, TEXT), abs=1e-5)]


@pytest.mark.parametrize("function", [None, "none"])
def test_one_outputs_threshold_is_on_the_pipelines_own_score(bert, function):
    model = Auto.from_pretrained(bert, num_labels=1, ignore_mismatched_sizes=True)
    model.classifier.weight.data = Auto.from_pretrained(bert).classifier.weight.diff(dim=0).detach()
    pipeline = transformers.pipeline(
        "text-classification", model, tokenizer=bert, function_to_apply=function
    )
    found = load(pipeline, threshold=0.9).explain(TEXT)
    own = [each["score"] for each in pipeline([found.original, found.edited])]
    assert [found.original_value, found.edited_value] == pytest.approx(own, abs=1e-4)
    assert found.flipped and own[0] > 0.9 > own[1]


def cleaned(text):
    """The made-up text of the first check has no such word, so only a row can show this."""
    return text.replace("splendid", "awful")


class Cleaning(transformers.TextClassificationPipeline):
    def preprocess(self, inputs, **options):
        return super().preprocess(cleaned(inputs), **options)


class Doubting(transformers.TextClassificationPipeline):
    def postprocess(self, outputs):
        return {**super().postprocess(outputs), "label": "UNSURE"}


def subclassed(kind, bert):
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
    return kind(model=Auto.from_pretrained(bert), tokenizer=tokenizer)


@Predictor.register("cleaning", exist_ok=True)
class CleaningPredictor(TextClassifierPredictor):
    def predict_json(self, inputs):
        return super().predict_json({"sentence": cleaned(inputs["sentence"])})


ODD = "the film was great. the cast was splendid. the plot was splendid."


def test_a_pipeline_that_does_more_is_refused_and_a_function_takes_its_place(bert, tmp_path):
    pipeline = subclassed(Cleaning, bert)
    earlier = load(pipeline).explain_many([TEXT] * 5, progress=False)
    assert all(record.flipped for record in earlier)
    for use in (
        lambda: load(pipeline).explain(ODD),
        lambda: load(pipeline).score([*[TEXT] * 5, ODD]),
        lambda: load(pipeline).explain_many([*[TEXT] * 5, ODD], progress=False),
        lambda: probe(pipeline, [*[TEXT] * 5, ODD], "negation"),
        lambda: compare(probe(bert, [ODD], "negation"), pipeline),
        lambda: tune_editor(pipeline, [ODD], tmp_path),
    ):
        with pytest.raises(MiceError, match="own call gives.*give a function"):
            use()

    def labels_of(texts):
        return [each["label"] for each in pipeline(texts)]

    found = load(labels_of, ["NEGATIVE", "POSITIVE"]).explain(ODD)
    assert labels_of([ODD, found.edited]) == ["NEGATIVE", "POSITIVE"] and found.flipped


def test_a_pipeline_that_gives_labels_of_its_own_is_refused(bert):
    with pytest.raises(MiceError, match="UNSURE.*give a function"):
        load(subclassed(Doubting, bert))


def test_a_predictor_that_does_more_stops_the_command_before_any_row(mice, archive, tmp_path):
    data = toys.write_rows(tmp_path / "rows.jsonl", [{"text": TEXT}, {"text": ODD}])
    options = {"predictor": archive, "editor": None, "settings": PLAIN}
    refused = mice(data, "--predictor", "cleaning", **options)
    assert refused.status == 1 and "own call gives" in refused.err
    assert not Path("run/edits.jsonl").exists()
    assert mice(data, "--predictor", "cleaning", "--limit", 1, **options).status == 0


class Cautious(BasicClassifier):
    """Positive only above its `bar`."""

    def make_output_human_readable(self, outputs):
        positive = outputs["probs"][:, self.vocab.get_token_index("positive", "labels")]
        return {**outputs, "label": ["positive" if p > self.bar else "negative" for p in positive]}


def test_an_allennlp_models_own_label_decides(archive):
    predictor = Predictor.from_archive(load_archive(archive))
    predictor._model.__class__ = Cautious
    predictor._model.bar = (max(load(archive).score([TEXT])[0].values()) + 1) / 2
    found = load(predictor).explain(TEXT)
    assert found.original_probs["positive"] > 0.5 and found.original_label == "negative"
    assert found.flipped and predictor.predict(found.edited)["label"] == "positive"


def test_a_function_that_is_random_only_on_the_users_rows_is_refused(counting_explainer):
    rng = np.random.default_rng(0)

    def function(texts):
        return [rng.dirichlet([1, 1]) if "splendid" in text else [0.5, 0.5] for text in texts]

    explainer = counting_explainer(function)
    with pytest.raises(MiceError, match="a flip would be chance"):
        explainer.explain_many([TEXT, ODD], progress=False)
