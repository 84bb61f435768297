"""
A program that follows the manual of release 2, and uses no name that the manual does not show.

It must keep running as it stands, in a folder with the `stored` files of releases 1 and 2. Its one
upgrade step is the changelog's: an editor of its own in place of `negation`.
"""

import json
from pathlib import Path

import pandas
from allennlp.interpret.attackers import Attacker
from allennlp.predictors import Predictor
from allennlp.training.metrics import Metric
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from mice_allennlp import Explainer, Explanations, MiceError, compare, probe, tune_editor
from mice_allennlp.classifiers import Classifier
from mice_allennlp.editors import Editor, Filling
from mice_allennlp.judges import Judge
from mice_allennlp.maskers import Masker
from mice_allennlp.metrics import EditMetric
from mice_allennlp.probes import Probe
from mice_allennlp.searchers import Searcher

TEXT, NEGATED = "the film was great.", "the film was not great."
EDITOR = "judged/editor/model.tar.gz"
LABELS = ["negative", "positive"]
OFFLINE = {"language_model": None, "judges": []}
NEGATING = {**OFFLINE, "editor.type": "release_2"}
called = set()


def careful(texts):
    return [[0.1, 0.9] if "great" in t and "not" not in t else [0.8, 0.2] for t in texts]


def careless(texts):
    return ["positive" if "great" in text else "negative" for text in texts]


def rows_of(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def noting(base, kind, method):
    """Registers a subclass of a built-in kind, with the method that the manual says to write."""
    built_in, constructor = base.resolve_class_name(kind)

    def noted(self, *arguments, **options):
        called.add(method)
        return getattr(built_in, method)(self, *arguments, **options)

    own = type("Own", (built_in,), {method: noted})
    base.register(f"own_{method}", constructor, exist_ok=True)(own)
    return f"own_{method}"


@Editor.register("release_2", exist_ok=True)
class Negating(Editor):
    def sample(self, example, mask, label, count, rng):
        olds = [span.of(example.text) for span in mask]
        return [Filling(tuple(f"{x} not" if x in ("was", "should") else x for x in olds), -3.0)]


@Masker.register("release_2", exist_ok=True)
class LongestFirst(Masker):
    def score(self, scorer, text, words, target, rng):
        called.add("score")
        return [len(word.of(text)) for word in words]


@Judge.register("release_2_reads", exist_ok=True)
class Reads(Judge):
    question = "reads"

    def score(self, sentences, aim):
        return [0.75] * len(sentences)


@Judge.register("release_2_meaning", exist_ok=True)
class Meaning(Reads):
    question = "meaning"


@Metric.register("release_2", exist_ok=True)
class Growth(EditMetric):
    def score(self, explanation):
        return len(explanation.edited) - len(explanation.original)


def one_row():
    explainer = Explainer.load(careful, labels=LABELS, overrides=NEGATING)
    found = explainer.explain({"id": 7, "text": TEXT, "label": "positive"})
    assert (found.status, found.id, found.original, found.edited) == ("flipped", 7, TEXT, NEGATED)
    assert (found.gold_label, found.original_label) == ("positive", "positive")
    assert (found.contrast_label, found.minimality, found.verdict) == ("negative", 0.2, None)
    assert round(found.edited_probs["negative"], 6) == 0.8 and found.narrow is False
    (change,) = found.changes
    assert TEXT[: change["start"]] + change["new"] + TEXT[change["end"] :] == NEGATED
    print(found)

    options = {"find": "any", "max_calls": 50, "alternatives": 0, "protect": ["film"]}
    assert explainer.explain(TEXT, contrast_label="negative", **options).edited == NEGATED
    assert explainer.explain(TEXT, avoid=["not", "never"], only=["film"]).status == "not_flipped"
    assert explainer.explain(TEXT, only=["plot"]).status == "skipped"
    assert [each.edited for each in explainer.explain_all(TEXT)] == [NEGATED]
    assert [round(each["positive"], 6) for each in explainer.score([TEXT, NEGATED])] == [0.9, 0.2]
    try:
        explainer.explain(TEXT, contrast_label="neutral")
    except MiceError as error:
        assert "neutral" in str(error)
    else:
        raise AssertionError("an unknown label was accepted")


def many_rows():
    explainer = Explainer.load(careful, labels=LABELS, overrides=NEGATING)
    table = pandas.DataFrame({"text": [TEXT, "a dull film"], "label": ["positive", "negative"]})
    found = explainer.explain_many(table)
    assert list(found.to_pandas()["status"]) == ["flipped", "not_flipped"]
    assert [each.index for each in found.filter(status="not_flipped")] == [1]
    assert [each.index for each in found.filter(lambda each: each.edited == NEGATED)] == [0]
    assert (found.metrics()["flip_rate"], found.metrics()["rows"]) == (0.5, 2)
    assert found.artifacts()["labels"]["negative"]["edits"] == 1
    found.export("exported.jsonl", other_labels="contrast")
    assert rows_of("exported.jsonl") == [{"text": NEGATED, "label": "negative"}]
    found.save("saved")
    assert Explanations.open("saved")[0].edited == NEGATED
    Explanations.open("judged").export("accepted.jsonl", accepted=True, other_labels="keep")
    assert [row["id"] for row in rows_of("accepted.jsonl")] == ["r1", "r2"]


def probes_and_comparisons():
    rows = [TEXT, "the plot was great.", "the cast was old."]
    found = probe(careless, rows, "negation", labels=LABELS)
    assert found.failure_rate == 1
    second = compare(found, careful, labels=LABELS)
    assert [each.outcome for each in second] == ["fixed", "fixed", "remains"]
    assert second.failure_rate == 1 / 3
    swapped = probe(careful, rows, swap={"a": ["film", "plot"], "b": ["cast"]}, labels=LABELS)
    assert sorted((each["group"], each["rows"]) for each in swapped.groups()) == [
        ("a", 1),
        ("b", 2),
    ]
    assert swapped.failure_rate == 0
    assert {each.outcome for each in compare("probed", "bert")} == {"passes", "remains"}


def own_classes():
    settings = {
        **OFFLINE,
        "classifier.type": noting(Classifier, "callable", "logits"),
        "classifier.labels": LABELS,
        "masker.type": "release_2",
        "editor.type": noting(Editor, "release_2", "sample"),
        "searcher.type": noting(Searcher, "paper", "search"),
        "judges": ["release_2_reads", "release_2_meaning"],
        "metrics": ["release_2"],
    }
    Path("release_2_model.py").write_text(
        "def predict(texts):\n"
        "    return [[0.8, 0.2] if 'not' in text else [0.1, 0.9] for text in texts]\n"
    )
    found = Explainer.load("release_2_model:predict", overrides=settings).explain("it should go")
    assert (found.edited, found.verdict) == ("it should not go", "meaningful")
    assert found.judgements == [{"release_2_reads": 0.75, "release_2_meaning": 0.75}]
    assert found.metrics == {"release_2": 4}
    own = noting(Probe, "negation", "variants")
    assert [each.edited for each in probe(careful, [TEXT], own, labels=LABELS)] == [NEGATED]
    assert called == {"logits", "score", "sample", "search", "variants"}


def predictors():
    train = rows_of("train.jsonl")
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
    pipeline.fit([row["text"] for row in train], [row["label"] for row in train])
    pair = AutoModelForSequenceClassification.from_pretrained("bert")
    pair = pair, AutoTokenizer.from_pretrained("bert")
    predictor = Predictor.from_path("bag.tar.gz")
    for each in ("bert", pair, "bag.tar.gz", predictor, pipeline):
        found = Explainer.load(each, editor=EDITOR, overrides=OFFLINE).explain(TEXT)
        assert (found.status, found.contrast_label.lower()) == ("flipped", "negative")
    assert pipeline.predict([found.edited])[0] == "negative"
    found = Explainer.load("bert", config="judged/config.json").explain("the script was great.")
    assert found.flipped and found.verdict in ("meaningful", "readable")

    attacker = Attacker.by_name("mice")(predictor, editor=EDITOR, overrides=OFFLINE)
    attack = attacker.attack_from_json(
        {"sentence": TEXT}, ignore_tokens=["film"], target={"label": "negative"}
    )
    assert attack["original"] == ["the", "film", "was", "great", "."]
    assert "film" in attack["final"][0] and attack["outputs"][0]["label"] == "negative"
    assert attack["explanation"]["status"] == "flipped"


def tuning():
    stage1 = {"model.model_name": "t5", "dataset_reader.max_texts": 16}
    editor = tune_editor("bert", rows_of("train.jsonl"), "tuned", overrides={"stage1": stage1})
    assert Path(editor) == Path("tuned/editor/model.tar.gz")
    found = Explainer.load("bert", editor=editor, overrides=OFFLINE).explain(TEXT)
    assert (found.status, found.contrast_label) == ("flipped", "NEGATIVE")


if __name__ == "__main__":
    for part in (one_row, many_rows, probes_and_comparisons, own_classes, predictors, tuning):
        part()
