"""Each kind of predictor, on a published model."""

import pytest
import transformers

from mice_allennlp import Explainer

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
NLI = "cross-encoder/nli-MiniLM2-L6-H768"
FLAN = "google/flan-t5-small"
T5 = {"path": "google-t5/t5-small"}
SENTIMENTS = ["negative", "positive"]
pytestmark = pytest.mark.usefixtures("shared")


def explained(predictor, row, labels=None, contrast=None, **classifier):
    overrides = {"editor": T5, "language_model": None, "judges": [], "classifier": classifier}
    found = Explainer.load(predictor, labels=labels, overrides=overrides).explain(row, contrast)
    assert found.flipped, found
    return found


def test_a_pipeline_and_its_bare_labels():
    pipeline = transformers.pipeline("text-classification", SST2)
    found = explained(pipeline, "The last scene is beautiful.")
    assert pipeline(found.edited)[0]["score"] == pytest.approx(found.edited_probs["NEGATIVE"], 1e-3)

    def bare(texts):
        return [each["label"] for each in pipeline(texts)]

    found = Explainer.load(bare, "FacebookAI/roberta-base", labels=SENTIMENTS).explain(
        "The cast is superb. I loved the songs."
    )
    assert bare([found.edited]) == ["NEGATIVE"] and found.verdict in ("meaningful", "readable")


def test_zero_shot():
    text, labels = "The team won the match on Sunday.", ["sports", "politics"]
    found = explained(NLI, text, labels)
    pipeline = transformers.pipeline("zero-shot-classification", NLI)
    assert pipeline(found.edited, labels)["labels"][0] == "politics"
    assert "politics" not in found.edited.lower()
    found = explained(pipeline, text, labels, "not sports", multi_label=True)
    assert pipeline(found.edited, ["sports"])["scores"][0] < 0.5


def test_a_toxicity_model():
    found = explained("unitary/toxic-bert", "You are an idiot.", contrast="not toxic")
    assert found.original_probs["toxic"] > 0.5 > found.edited_probs["toxic"]
    assert "insult goes off" in found.headline


def test_a_single_logit():
    row = {"question": "Where is the Louvre?", "sentence": "The Louvre is a museum in Paris."}
    found = explained("cross-encoder/ms-marco-MiniLM-L6-v2", row, threshold=0)
    assert found.original_value > 0 > found.edited_value


@pytest.mark.parametrize(
    "model, prompt, labels, row, predicted",
    [
        (FLAN, "Is this positive or negative? {text}", SENTIMENTS, "A superb film.", "positive"),
        (
            "HuggingFaceTB/SmolLM2-135M-Instruct",
            "Review: {text}\nIs this review positive or negative? Answer in one word.",
            ["Negative", "Positive"],
            "A superb film.",
            "Positive",
        ),
        (
            FLAN,
            '{premise} Can we conclude that "{hypothesis}"? Answer yes or no.',
            ["yes", "no"],
            {"premise": "A dog runs on the beach.", "hypothesis": "A dog is running"},
            "yes",
        ),
        (
            FLAN,
            "{article} Question: {question} Options: {options}",
            None,
            {
                "article": "Tom has a red car.",
                "question": "What color is it?",
                "options": ["blue", "red"],
            },
            "1",
        ),
    ],
)
def test_a_prompted_model(model, prompt, labels, row, predicted):
    assert explained(model, row, labels, prompt=prompt).original_label == predicted
