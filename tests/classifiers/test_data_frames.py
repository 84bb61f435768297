"""A pipeline that takes a DataFrame answers as it does for the frame that it was fitted on."""

import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from mice_allennlp import Explainer, MiceError, probe
from mice_allennlp.workbench import questions
from tests import toys
from tests.advice import TOY


def table(count=40):
    """Its texts repeat, beside other numbers. `shop` looks like numbers, and is none."""
    frame = pd.DataFrame(toys.reviews(count, clauses=1)).rename(columns={"text": "review"})
    rng, is_good = np.random.default_rng(0), frame["label"] == "positive"
    return frame.assign(
        price=np.where(np.arange(count) % 7, rng.normal(is_good * 5.0, 4).round(2), np.nan),
        stars=rng.integers(1, 4, count) + is_good,
        shop=[["007", "7", None][i % 3] for i in range(count)],
        paid=rng.random(count) < 0.5,
        id=range(count),
    )


def pipeline(*more, last=None):
    columns = [
        ("t", TfidfVectorizer(), "review"),
        ("n", make_pipeline(SimpleImputer(), StandardScaler()), ["price"]),
        ("c", OneHotEncoder(handle_unknown="ignore"), ["stars", "shop"]),
        ("b", "passthrough", make_column_selector(dtype_include=bool)),
    ]
    return make_pipeline(ColumnTransformer([*columns, *more]), last or LogisticRegression(C=20))


def as_in_a_csv(frame):
    return frame.astype(object).fillna("").map(str).to_dict("records")


def positive(model, rows, **options):
    return [each["positive"] for each in Explainer.load(model, **options).score(rows)]


def assert_the_models_own(records, model, frame):
    assert records
    for kind in ("original", "edited"):
        scored = [each for each in records if each[f"{kind}_probs"]]
        rows = frame.iloc[[r["index"] for r in scored]].assign(review=[r[kind] for r in scored])
        found = [each[f"{kind}_probs"]["positive"] for each in scored]
        assert found == pytest.approx(model.predict_proba(rows)[:, 1], abs=1e-9)


@pytest.mark.parametrize("suffix", ["csv", pytest.param("jsonl", marks=pytest.mark.slow)])
def test_every_command(allennlp, suffix):
    frame = table()
    first, second = pipeline().fit(frame, frame.label), pipeline().fit(frame[:30], frame.label[:30])
    joblib.dump(first, "first.joblib")
    joblib.dump(second, "second.joblib")
    frame.to_csv("rows.csv", index=False)
    frame.to_json("rows.jsonl", orient="records", lines=True)
    for command, *options in [
        ("mice", "--limit", 5, "-o", json.dumps(TOY)),
        ("mice-probe", "--probe", "typos"),
        ("mice-audit", "-o", '{"judges": []}'),
    ]:
        for _ in ("run", "resumed"):
            done = allennlp(command, "first.joblib", f"rows.{suffix}", "-s", command, *options)
            assert done.status == 0, done.err
        records = toys.read_rows(Path(command, "edits.jsonl"))
        assert_the_models_own(records, first, frame)
        assert not any(each["context"] or each["status"] == "error" for each in records)
        assert allennlp("mice-compare", command, "second.joblib", "-s", f"{command}2").status == 0
        assert_the_models_own(toys.read_rows(Path(f"{command}2/edits.jsonl")), second, frame)


def logged(frame):
    return frame.assign(price=np.log1p(frame["price"].abs()))


@pytest.mark.parametrize(
    "make",
    [
        pipeline,
        lambda: GridSearchCV(pipeline(), {"logisticregression__C": [1]}, cv=2),
        lambda: CalibratedClassifierCV(pipeline(), cv=2),
        lambda: VotingClassifier([("a", pipeline()), ("b", pipeline())], voting="soft"),
        lambda: make_pipeline(FunctionTransformer(logged), pipeline()),
    ],
)
def test_cells_get_the_types_that_the_model_was_fitted_on(make):
    frame = table()
    inputs = frame.drop(columns=["label", "id"])
    model = make().fit(inputs, frame.label)
    own = pytest.approx(model.predict_proba(inputs)[:, 1], abs=1e-9)
    assert positive(model, frame) == own and positive(model, as_in_a_csv(frame)) == own
    alone = [positive(model, [row])[0] for row in as_in_a_csv(frame)[:3]]
    assert alone == pytest.approx(model.predict_proba(inputs)[:3, 1])


def test_one_column_of_text_takes_a_bare_text_and_needs_no_column_that_it_drops():
    frame = table()
    only_text = ColumnTransformer([("t", TfidfVectorizer(), 0)])
    model = make_pipeline(only_text, LogisticRegression()).fit(frame, frame.label)
    found = Explainer.load(model, overrides=TOY).explain("the cast was great.")
    assert found.flipped and list(model.predict(frame[:1].assign(review=found.edited))) == [
        "negative"
    ]


def test_of_two_texts_the_user_names_one_and_a_pair_is_known():
    frame = table().assign(title=["123", "so great"] * 20)
    model = pipeline(("u", TfidfVectorizer(), "title")).fit(frame, frame.label)
    with pytest.raises(MiceError, match='takes "review" and "title".*field='):
        Explainer.load(model)
    with pytest.raises(MiceError, match='"price" is no text'):
        Explainer.load(model, field="price")
    own = pytest.approx(model.predict_proba(frame)[:, 1])
    assert positive(model, frame, field="review") == positive(model, frame, field="title") == own
    frame = frame.rename(columns={"title": "premise"}).assign(hypothesis=frame.review)
    pair = [(name, TfidfVectorizer(), name) for name in ("premise", "hypothesis")]
    model = pipeline(*pair).fit(frame, frame.label)
    found = Explainer.load(model, overrides=TOY).explain(frame.iloc[0])
    assert (found.field, found.context) == ("hypothesis", {"premise": "123"})


def test_a_model_that_does_not_name_its_columns_is_told_them():
    class Picking:
        def fit(self, *_):
            return self

        def transform(self, rows):
            return rows["review"] + np.where(rows["stars"] > 2, " great", "")

    frame = table()
    model = make_pipeline(Picking(), TfidfVectorizer(), LogisticRegression()).fit(
        frame, frame.label
    )
    with pytest.raises(MiceError, match="classifier.keys"):
        Explainer.load(model)
    options = {"overrides": {"classifier.keys": ["review", "stars"]}, "field": "review"}
    own = model.predict_proba(frame)[:, 1]
    assert positive(model, as_in_a_csv(frame), **options) == pytest.approx(own)


def test_a_regression_and_several_labels():
    frame = table()
    model = pipeline(last=Ridge()).fit(frame, frame.stars)
    found = probe(model, frame.drop(columns="label"), "typos", threshold=2.5)[0]
    assert found.original_value == pytest.approx(model.predict(frame)[found.index])
    flags = np.stack([frame.label == "positive", frame.paid], 1).astype(int)
    model = pipeline(last=OneVsRestClassifier(LogisticRegression())).fit(frame, flags)
    own = model.predict_proba(frame)[:, 0]
    assert positive(
        model, frame.drop(columns="label"), labels=["positive", "paid"]
    ) == pytest.approx(own)


def test_a_row_that_lacks_a_column_or_a_number_and_a_model_with_no_text():
    frame = table()
    explainer, row = Explainer.load(pipeline().fit(frame, frame.label)), as_in_a_csv(frame)[1]
    with pytest.raises(MiceError, match='no "price", which the predictor needs'):
        explainer.score(["a film"])
    with pytest.raises(MiceError, match='"price" holds "1,5"'):
        explainer.score([{**row, "price": "1,5"}])
    numbers = ColumnTransformer([("n", StandardScaler(), ["stars"])])
    with pytest.raises(MiceError, match="none of this model's columns"):
        Explainer.load(make_pipeline(numbers, LogisticRegression()).fit(frame, frame.label))


def test_the_workbench_gives_the_model_an_edits_fixed_columns():
    frame = table()
    explainer = Explainer.load(pipeline().fit(frame, frame.label), field="review", overrides=TOY)
    record = explainer.explain(frame.iloc[1])
    row = questions.row_of(questions.description(explainer), record)
    assert row == frame.drop(columns=["label", "id"]).iloc[1].to_dict()
    assert explainer.score([row]) == [pytest.approx(record.original_probs)]
