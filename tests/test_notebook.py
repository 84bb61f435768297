"""Python as a notebook has it: flags as keywords, and DataFrames in and out."""

import json

import pandas
import pytest

from mice_allennlp import Explainer, MiceError, tune_editor
from tests import advice, toys
from tests.judges import toy_judges  # noqa: F401  (It registers them.)

LABELS = ["negative", "positive"]


@pytest.fixture
def table():
    columns = {
        "review": ["the film was great.", " ", "the plot was awful."],
        "stars": pandas.array([9, None, 2], dtype="Int64"),
        "status": ["new", "old", "new"],
    }
    return pandas.DataFrame(columns, index=pandas.Index(["c", "a", "c"], name="key"))


def test_a_data_frame_comes_back_with_its_index_and_columns(counting_explainer, table):
    found = counting_explainer().explain_many(table, field="review", only=["great", "awful"])
    frame = found.to_pandas()
    assert list(frame)[:10] == [
        *("edited", "diff", "original_label", "contrast_label"),
        *("original_probability", "contrast_probability", "mice_status"),
        *table,
    ]
    pandas.testing.assert_frame_equal(frame[list(table)], table)
    assert frame.notna().any().all()
    assert list(frame["mice_status"]) == ["flipped", "skipped", "flipped"]
    last = frame.iloc[2]
    assert last["diff"] == "the plot was [-awful-]{+great+}."
    assert last["original_probability"] == pytest.approx(0.9241, abs=1e-4)
    assert last["contrast_probability"] == last["edited_probs.positive"]
    assert last["contrast_probability"] == pytest.approx(0.8176, abs=1e-4)
    assert list(found.filter(status="skipped").to_pandas().index) == ["a"]
    assert found.filter(status="error").to_pandas().empty


def test_a_series_keeps_its_index_and_a_list_is_counted(counting_explainer, table):
    explainer = counting_explainer()
    assert list(explainer.explain_many(table["review"], limit=2).to_pandas().index) == ["c", "a"]
    frame = explainer.explain_many(["great", 3, "awful"]).to_pandas()
    assert dict(frame["status"]) == {0: "flipped", 1: "error", 2: "flipped"}
    assert len(explainer.explain_many(["great"] * 9, sample=4)) == 4


def test_keywords_work_at_load_and_in_a_call(table):
    settings = {**advice.TOY, "judges": ["toy_reads", "toy_meaning"]}
    keywords = {
        "field": "review",
        "label_field": "truth",
        "describe": {0: "negative", 1: "positive"},
        "protect_pattern": "f.lm",
    }
    row = {"review": "the film was great.", "truth": 1}

    def load(**given):
        return Explainer.load(toys.counting, labels=["0", "1"], overrides=settings, **given)

    plain = load()
    for found in (load(**keywords).explain(row), plain.explain(row, **keywords)):
        assert (found.field, found.gold_label) == ("review", "1")
        assert "the film" in found.edited and found.verdict == "meaningful"
    assert plain.explain(row["review"]).verdict == "readable"
    assert len(plain.score(table, field="review")) == 3


@pytest.mark.parametrize(
    "keywords, message",
    [
        ({"feild": "review"}, "Did you mean field="),
        ({"threshold": 0.3}, "Give it to Explainer.load"),
        ({"seed": "one"}, 'seed is "one"'),
        ({"max_calls": "many"}, "max_calls is 'many'"),
    ],
)
def test_a_wrong_keyword_is_named(counting_explainer, keywords, message):
    with pytest.raises(MiceError, match=message):
        counting_explainer().explain("great", **keywords)


def test_an_export_takes_the_verdict(counting_explainer, tmp_path):
    found = counting_explainer().explain_many(["great", "awful"])
    found[0].verdict, found[1].verdict = "meaningful", "brittle"
    found.export(tmp_path / "rows.jsonl", verdict="brittle", other_labels="contrast")
    assert toys.read_rows(tmp_path / "rows.jsonl") == [{"text": "great", "label": "positive"}]
    with pytest.raises(MiceError, match='verdict is "good"'):
        found.export(tmp_path / "more.jsonl", verdict=["good"])


def test_tuning_takes_the_field(tmp_path):
    rows = pandas.DataFrame({"review": [row["text"] for row in toys.reviews(40)]})
    options = {"labels": LABELS, "overrides": {"judges": []}}
    notes = tune_editor(toys.counting, rows, tmp_path, field="review", **options)
    assert "great" in json.dumps(json.loads(notes.read_text())["labels"]["positive"])


def test_an_edit_of_ones_own_gets_a_record(counting_explainer):
    explainer = counting_explainer(judges=["toy_reads", "toy_meaning"])
    found = explainer.judged("the film was great.", "the film was awful.")
    assert (found.status, found.contrast_label) == ("flipped", "negative")
    assert (found.verdict, found.minimality) == ("meaningful", 0.2)
