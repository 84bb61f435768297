import numpy as np
import pytest
import torch
from allennlp.interpret.attackers import Attacker, Hotflip
from allennlp.predictors import Predictor
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from mice_allennlp import Explainer, Explanation, MiceError
from tests import toys

NO_LM = {"language_model": None, "judges": []}


@pytest.mark.parametrize("searcher", ["greedy", "paper", "linear"])
def test_each_flip_flips_a_separately_loaded_model(bert, t5, gpt, searcher):
    explainer = Explainer.load(
        bert, t5, overrides={"searcher": searcher, "language_model": gpt, "judges": []}
    )
    model = AutoModelForSequenceClassification.from_pretrained(bert)
    tokenizer = AutoTokenizer.from_pretrained(bert)
    flips = [found for row in toys.reviews(8, 7) if (found := explainer.explain(row)).flipped]
    assert len(flips) >= (8 if searcher == "greedy" else 3)
    for flip in flips:
        with torch.no_grad():
            probs = model(**tokenizer(flip.edited, return_tensors="pt")).logits[0].softmax(0)
        assert model.config.id2label[int(probs.argmax())] == flip.contrast_label
        assert flip.contrast_label != flip.original_label
        assert list(flip.edited_probs.values()) == pytest.approx(probs.tolist(), abs=1e-5)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=20), st.text(max_size=20), st.sampled_from(["greedy", "paper"]))
def test_changes_give_the_edited_text_for_any_unicode(counting_explainer, before, after, searcher):
    found = counting_explainer(searcher=searcher).explain(f"{before} great {after}")
    text = found.original
    for change in reversed(found.changes):
        assert text[change["start"] : change["end"]] == change["old"]
        text = text[: change["start"]] + change["new"] + text[change["end"] :]
    assert found.flipped and text == found.edited


def test_text_past_the_predictors_window_is_kept_and_noted(bert, t5):
    text = "the film was awful. " + "the plot was long. " * 30 + "the end was great."
    found = Explainer.load(bert, t5, overrides={**NO_LM, "searcher": "paper"}).explain(text)
    assert 100 < found.unread_from < 200
    assert found.edited.endswith(text[found.unread_from :])


@pytest.mark.parametrize(
    "protect", [["GREAT"], "great", {"patterns": [r"gr\w+"]}, {"spans": [[13, 18]]}, [[13, 18]]]
)
@pytest.mark.parametrize("searcher", ["greedy", "paper"])
def test_protected_text_is_left_alone(counting_explainer, protect, searcher):
    text = "the film was great. the plot was long."
    explainer = counting_explainer(searcher=searcher)
    for found in [
        explainer.explain(text, protect=protect),
        explainer.explain({"text": text, "protect": protect}),
        counting_explainer(searcher=searcher, protect=protect).explain(text),
    ]:
        assert found.flipped and "great" in found.edited
        assert all(change["end"] <= 13 or change["start"] >= 18 for change in found.changes)


def test_a_wholly_protected_text_is_skipped(counting_explainer):
    assert "protected" in counting_explainer().explain("great", protect=["great"]).message


@pytest.mark.parametrize("protect", [{"patterns": ["("]}, {"spans": [[5, 2]]}, {"word": ["a"]}, 3])
def test_a_bad_protection_is_named(counting_explainer, protect):
    with pytest.raises(MiceError, match="protect: "):
        counting_explainer().explain("great", protect=protect)


def test_contrast_gold_explains_only_mistakes(counting_explainer):
    explainer = counting_explainer(contrast="gold")
    assert explainer.explain({"text": "great", "label": "Positive"}).status == "skipped"
    mistake = explainer.explain({"text": "great", "label": "Negative"})
    assert (mistake.status, mistake.contrast_label) == ("flipped", "negative")


def test_a_mistake_gets_its_cause_and_an_edit_only_if_it_has_none(counting_explainer):
    explainer = counting_explainer(contrast="gold")
    misled = {"text": "a great mess, a Great bore, great.", "label": "negative"}
    found = explainer.explain(misled)
    assert (found.find, found.evidence, found.verdict) == ("cause", ["great"], None)
    assert found.headline.startswith("taking out “great” turns positive 0.97 into negative 0.62")
    assert "the gold label" in found.headline
    assert explainer.explain(misled, find="any").evidence == []

    lacking = {"text": "the film was long.", "label": "positive"}
    found = explainer.explain(lacking)
    assert (found.status, found.find, found.evidence) == ("flipped", "meaningful", [])
    assert "great" in found.edited
    found = explainer.explain(lacking, find="cause")
    assert (found.status, found.reason) == ("not_flipped", "no_cause")
    assert found.headline.startswith("not flipped: stays negative 0.62 → 0.62 · aimed at positive")


def three_topics(texts):
    scores = np.exp([[3 * t.count(word) for word in ("great", "awful", "long")] for t in texts])
    return scores / scores.sum(1, keepdims=True)


def test_explain_all_gives_an_edit_for_each_other_label(counting_explainer):
    found = counting_explainer(three_topics, ["a", "b", "c"]).explain_all("it was great")
    assert {(each.contrast_label, each.edited) for each in found} == {
        ("b", "it was awful"),
        ("c", "it was long"),
    }


def test_a_scikit_learn_pipeline_needs_no_labels_or_gradients(t5):
    rows = toys.votes(300)
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
    pipeline.fit([row["text"] for row in rows], [row["label"] for row in rows])
    explainer = Explainer.load(pipeline.predict_proba, t5, overrides=NO_LM)
    found = explainer.explain("the plot was long. the cast was great.")
    assert found.edit.size == 1 and "great" not in found.edited
    assert pipeline.predict([found.edited]) == ["negative"]


def test_a_function_that_gives_no_probabilities_is_refused(counting_explainer):
    with pytest.raises(MiceError, match="summing to 1"):
        counting_explainer(lambda texts: [[3.0, -1.0]] * len(texts)).explain("great")


def test_an_explanation_shows_itself_with_the_text_as_text(counting_explainer):
    found = counting_explainer().explain("<b>[red]\x1b[2J great")
    assert "<b>[red]\\x1b[2J [-great-]{+" in str(found)
    assert "&lt;b&gt;[red]\\x1b[2J <del>great</del><ins>" in found._repr_html_()
    assert Explanation.from_dict(found.to_dict()) == found


def test_the_attacker_stands_in_for_hotflip(archive, t5):
    predictor = Predictor.from_path(archive)
    inputs = {"sentence": "the plot was long. the cast was great."}
    hotflip = Hotflip(predictor)
    hotflip.initialize()
    theirs = hotflip.attack_from_json(inputs)
    attacker = Attacker.by_name("mice")(predictor, editor=t5, overrides=NO_LM)
    attacker.initialize()
    for target in (None, {"label": "negative"}, {"probs": np.array(theirs["outputs"][0]["probs"])}):
        ours = attacker.attack_from_json(inputs, "tokens", "grad_input_1", target=target)
        assert ours["original"] == theirs["original"]
        assert ours["outputs"][0].keys() >= {"probs", "label"}
        assert predictor.predict(" ".join(ours["final"][0]))["label"] == "negative"
    assert "great" in attacker.attack_from_json(inputs, ignore_tokens=["great"])["final"][0]


def test_only_and_avoid_aim_the_search(counting_explainer, mice, tmp_path):
    text, explainer = "the film was great. the cast was long.", counting_explainer()
    aimed = [
        explainer.explain(text, only="LONG"),
        explainer.explain(text, only={"spans": [[33, 37]]}),
        explainer.explain({"text": text, "only": {"patterns": ["l.ng"]}}),
    ]
    assert {each.edited for each in aimed} == {text.replace("long", "awful")}
    assert '"only"' in explainer.explain(text, only="absent").message
    stuck = explainer.explain(text, only="long", avoid=["Awful"])
    assert (stuck.status, stuck.reason) == (
        "not_flipped",
        "protected",
    ) and "awful" not in stuck.edited
    assert explainer.explain("great " * 30, max_calls=5).reason == "calls"

    data = toys.write_rows(tmp_path / "rows.jsonl", [{"text": text}])
    mice(data, "--only", "great", "--only-pattern", "f.lm", "--avoid", "awful")
    (record,) = toys.read_rows(tmp_path / "run/edits.jsonl")
    assert record["changes"] and "awful" not in record["edited"]
    assert {change["old"].strip() for change in record["changes"]} <= {"great", "film"}
