"""The kinds of model that people have: in memory, multi-label, one output, prompted and more."""

import json
from pathlib import Path

import joblib
import numpy as np
import pytest
import skops.io
import torch
import transformers
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from mice_allennlp import Explainer, MiceError
from mice_allennlp.classifiers import Target
from tests import toys
from tests.judges import toy_judges

PLAIN = {"editor.type": "toy", "language_model": None, "judges": []}
TEXT = "the film was great. the cast was long."
Auto = transformers.AutoModelForSequenceClassification


def load(predictor, labels=None, **classifier):
    return Explainer.load(predictor, labels=labels, overrides={**PLAIN, "classifier": classifier})


def test_a_pipeline_and_a_model_in_memory_stay_as_they_were(bert):
    pipeline = transformers.pipeline("text-classification", bert)
    model, tokenizer = pipeline.model.train(), pipeline.tokenizer
    before = tokenizer.backend_tokenizer.to_str()
    for given in (pipeline, (model, tokenizer)):
        explainer = load(given)
        assert explainer.classifier.has_gradients
        assert explainer.explain(TEXT).edited == load(bert).explain(TEXT).edited
    assert model.training and all(weight.grad is None for weight in model.parameters())
    assert tokenizer.backend_tokenizer.to_str() == before
    with pytest.raises(MiceError, match="its tokenizer"):
        load(model)


def two_topics(texts):
    """ "great" turns on both labels, and "long" only the second."""
    logits = [[4 * t.count("great") - 2, 3 * ("great" in t or "long" in t) - 1] for t in texts]
    return 1 / (1 + np.exp(-np.array(logits)))


def test_multi_label_turns_one_label_off_or_on_and_shows_the_others():
    explainer = load(two_topics, ["praise", "opinion"], multi_label=True)
    off = explainer.explain("the film was great.", "not praise")
    assert (off.original_label, off.status) == ("praise", "flipped")
    assert list(off.original_probs.values()) == pytest.approx(two_topics([off.original])[0])
    assert list(off.edited_probs.values()) == pytest.approx(two_topics([off.edited])[0])
    assert ("opinion goes off" in off.headline) == ("long" not in off.edited)
    on = explainer.explain("the film was new.", "PRAISE")
    assert (
        on.headline.startswith("not praise 0.88 → praise 0.88") and "opinion goes on" in on.headline
    )
    assert explainer.explain("the film was long.").contrast_label == "not opinion"
    assert "not opinion" in explainer.explain("the film was long.", "opinion").message
    both = explainer.explain_all("the film was long.")
    assert [(each.contrast_label, each.flipped) for each in both] == [
        ("not opinion", True),
        ("praise", True),
    ]


def test_each_label_has_its_own_threshold():
    explainer = load(two_topics, ["praise", "opinion"], multi_label=True, threshold={"Praise": 0.9})
    found = explainer.explain("the film was great.", "praise")
    assert found.flipped and found.edited.count("great") == 2
    with pytest.raises(MiceError, match='no label "x"'):
        load(two_topics, ["praise", "opinion"], multi_label=True, threshold={"x": 0.9})


def test_a_multi_label_run_resumes_and_can_be_rescored(mice, allennlp, bert, tmp_path):
    model = Auto.from_pretrained(bert, problem_type="multi_label_classification")
    folder = toys.save(tmp_path / "multi", model, transformers.AutoTokenizer.from_pretrained(bert))
    data = toys.write_rows(tmp_path / "rows.jsonl", [{"text": TEXT, "label": ["negative"]}])
    for _ in range(2):
        outcome = mice(data, "--contrast", "all", "--threshold", "0.4", predictor=folder)
    assert "1 of 1 rows are done" in outcome.err
    records = toys.read_rows(Path("run/edits.jsonl"))
    assert [(r["contrast_label"], r["gold_label"], r["status"]) for r in records] == [
        ("not POSITIVE", "not POSITIVE", "flipped"),
        ("NEGATIVE", "NEGATIVE", "flipped"),
    ]
    options = ["-s", "again", "--threshold", "0.4", "-o", '{"language_model": null, "judges": []}']
    allennlp("mice-evaluate", folder, "run/edits.jsonl", *options)
    assert json.loads(Path("again/metrics.json").read_text())["flipped"] == 2


def price(texts):
    return [5000.0 + 900 * (text.count("great") - text.count("awful")) for text in texts]


def test_one_output_must_cross_the_users_threshold():
    found = load(price, threshold=7000).explain({"text": TEXT, "label": 7500})
    assert found.edited.count("great") == 3 and found.gold_label == "above 7000"
    assert (found.original_value, found.edited_value) == pytest.approx((5900, 7700))
    assert found.headline.startswith("below 7000 (5900) → above 7000 (7700)")


def test_a_head_with_one_output_has_gradients_and_needs_a_threshold(bert):
    model = Auto.from_pretrained(bert)
    one = Auto.from_pretrained(bert, num_labels=1, ignore_mismatched_sizes=True)
    one.classifier.weight.data = model.classifier.weight.diff(dim=0).detach()
    pair = (one, transformers.AutoTokenizer.from_pretrained(bert))
    with pytest.raises(MiceError, match="threshold to cross"):
        load(pair)
    ours, theirs = load(pair, ["NEGATIVE", "POSITIVE"], threshold=0), load(bert)
    found = [
        each.classifier.gradients(each.task.example({"text": TEXT}), Target("POSITIVE", "NEGATIVE"))
        for each in (ours, theirs)
    ]
    assert found[0].gradients == pytest.approx(found[1].gradients, abs=1e-5)
    assert ours.explain(TEXT).edited_value < 0


@pytest.fixture
def nli(bert):
    torch.manual_seed(0)
    names = {0: "contradiction", 1: "entailment", 2: "neutral"}
    model = Auto.from_pretrained(bert, id2label=names, num_labels=3, ignore_mismatched_sizes=True)
    model.classifier.weight.data *= 20
    model.config.label2id = {name: index for index, name in names.items()}
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
    return transformers.pipeline("zero-shot-classification", model, tokenizer=tokenizer)


@pytest.mark.parametrize("multi_label", [False, True])
def test_zero_shot_scores_as_the_pipeline_does(nli, multi_label):
    labels, template = ["great", "awful", "long"], "the plot was {}."
    theirs = nli(TEXT, labels, hypothesis_template=template, multi_label=multi_label)
    (ours,) = load(nli, labels, template=template, multi_label=multi_label).score([TEXT])
    assert ours == pytest.approx(
        dict(zip(theirs["labels"], theirs["scores"], strict=True)), abs=1e-5
    )


def test_zero_shot_edits_do_not_write_a_labels_name(nli, monkeypatch):
    explainer, seen = load(nli, ["awfuls", "old"]), []
    logits = type(explainer.classifier).logits
    monkeypatch.setattr(
        type(explainer.classifier), "logits", lambda c, e: seen.extend(e) or logits(c, e)
    )
    explainer.explain(TEXT)
    assert any("short" in each.text for each in seen)
    assert not any("awful" in each.text for each in seen)


def likelihood(folder, prompt, answer, is_causal):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    ids, written = (tokenizer(text, return_tensors="pt")["input_ids"] for text in (prompt, answer))
    if is_causal:
        model = transformers.AutoModelForCausalLM.from_pretrained(folder)
        labels = torch.cat([torch.full_like(ids, -100), written], 1)
        loss = model(torch.cat([ids, written], 1), labels=labels).loss
    else:
        loss = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)(ids, labels=written).loss
    return -loss.item() * written.size(1)


@pytest.mark.parametrize("kind", ["t5", "gpt"])
def test_a_prompted_models_scores_are_its_labels_likelihoods(request, kind):
    folder, labels = request.getfixturevalue(kind), ["great", "old film", "awful"]
    explainer, texts = (
        load(folder, labels, prompt="input: {text} the plot was"),
        ["the cast.", TEXT],
    )
    examples = [explainer.task.example({"text": text}) for text in texts]
    expected = [
        [
            likelihood(folder, f"input: {text} the plot was", label, kind == "gpt")
            for label in labels
        ]
        for text in texts
    ]
    assert explainer.classifier.logits(examples) == pytest.approx(np.array(expected), abs=1e-3)
    found = explainer.classifier.gradients(examples[0], Target("great", "old film"))
    assert [span.of(texts[0]).strip() for span in found.spans] == ["the", "cast", "."]
    assert np.abs(found.gradients).sum(1).all()


def test_a_prompt_tells_the_task_and_a_long_text_is_cut_to_fit(gpt):
    pair = load(gpt, ["new", "old"], prompt="{premise} and {hypothesis} label:", max_length=40)
    row = {"premise": "the film", "hypothesis": "the cast was </s> long" + " and new" * 40}
    example = pair.task.example(row)
    assert pair.task.kind == "text_pair" and pair.classifier.read_span(example).end < 160
    spaced = example.with_text(example.text.replace("</s>", "    "))
    assert pair.classifier.logits([example]) == pytest.approx(pair.classifier.logits([spaced]))
    with pytest.raises(MiceError, match="placeholders"):
        load(gpt, ["new", "old"], prompt="no text")


def fitted(last, targets=lambda rows: [row["label"] for row in rows]):
    rows = toys.reviews(60)
    return make_pipeline(CountVectorizer(), last).fit([row["text"] for row in rows], targets(rows))


@pytest.mark.parametrize("suffix, last", [("joblib", LogisticRegression()), ("skops", LinearSVC())])
def test_a_scikit_learn_file(mice, data, suffix, last):
    model = fitted(last)
    (joblib if suffix == "joblib" else skops.io).dump(model, f"model.{suffix}")
    outcome = mice(data, predictor=f"model.{suffix}")
    assert ("needs the trust" in outcome.err) == (suffix == "joblib")
    records = toys.read_rows(Path("run/edits.jsonl"))
    assert [*model.predict([r["edited"] for r in records])] == [
        r["contrast_label"] for r in records
    ]


def test_scikit_learns_regressions_and_multi_label_models():
    def stars(rows):
        return [1 + 4 * (row["label"] == "positive") for row in rows]

    def topics(rows):
        return np.array([["great" in row["text"], "long" in row["text"]] for row in rows])

    model = fitted(Ridge(), stars)
    assert model.predict([load(model, threshold=2).explain(TEXT).edited]) < 2
    model = fitted(OneVsRestClassifier(LogisticRegression()), topics)
    found = load(model, ["praise", "length"]).explain(TEXT, "not length")
    assert model.predict([found.edited]).tolist() == [[1, 0]]
    with pytest.raises(MiceError, match="starts with its vectorizer"):
        load(model[-1])


def test_a_function_by_name_needs_only_its_labels(mice, data):
    Path("my_rule.py").write_text("from tests.toys import counting as rule\n")
    assert mice(data, "--labels", "negative", "positive", predictor="my_rule:rule").status == 0
    assert json.loads(Path("run/metrics.json").read_text())["flip_rate"] == 1


@pytest.mark.parametrize("judges", [[], toy_judges.JUDGES])
def test_a_function_that_gives_only_labels(judges):
    def vote(texts):
        return ["positive" if sum(toy_judges.polarities(t)) > 0 else "negative" for t in texts]

    overrides = {**PLAIN, "judges": judges}
    explainer = Explainer.load(vote, labels=["negative", "positive"], overrides=overrides)
    found = explainer.explain("the film was great. the plot was great. the cast was great.")
    assert (
        found.flipped
        and found.edit.size > 1
        and found.irreducible
        and vote([found.edited]) == ["negative"]
    )
