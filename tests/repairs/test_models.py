"""Each kind of model is refitted as its own kind, and the user's stays as it is."""

import shlex
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
import torch
import transformers
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

from mice_allennlp import MiceError, repair
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.files.digests import model_digest
from mice_allennlp.jobs.selection import python_selection
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.refitters import Original
from mice_allennlp.repairs import methods
from tests import archives, toys
from tests.repairs import planted
from tests.repairs.planted import CUE, HELD_OUT, SHIFTED, TRAINING, accuracy, fitted, pipeline

CLEAN = planted.rows(400, 1, toward=None)


def refitted(model, rows, folder, **settings):
    settings, classifier = settings_and_classifier(model, None, None, settings)
    work = Workload.checked(settings, python_selection(rows, settings), classifier)
    original = Original(classifier, work.task, settings.classifier)
    refitter = methods.refitter(settings.repair, original)
    refitter.check(original, cases := list(work.cases))
    return refitter.refit(original, cases, folder, 0)


def repaired(model, folder, training=TRAINING, held_out=HELD_OUT, settings=None, **keywords):
    overrides = {**planted.QUICK, **(settings or {})}
    keywords = {"shortcut": CUE, "remedy": "spread", "overrides": overrides, **keywords}
    return repair(model, held_out, training, folder / "run", **keywords)


KINDS = {
    "margins only": lambda: pipeline(LinearSVC()),
    "a search": lambda: GridSearchCV(pipeline(), {"logisticregression__C": [1, 2]}, cv=2),
    "a tuned threshold": lambda: TunedThresholdClassifierCV(pipeline(), cv=2, thresholds=9),
    "a threshold tuned later": lambda: TunedThresholdClassifierCV(
        fitted(TRAINING), cv="prefit", refit=False, thresholds=9
    ),
    "frozen": lambda: CalibratedClassifierCV(FrozenEstimator(fitted(TRAINING))),
    "a lambda": lambda: make_pipeline(FunctionTransformer(lambda texts: texts), pipeline()),
}


@pytest.mark.parametrize("kind", KINDS)
def test_an_estimator_learns_from_the_new_rows_alone(kind, tmp_path):
    old = fitted(TRAINING, KINDS[kind]())
    new = joblib.load(refitted(old, CLEAN, tmp_path))
    assert accuracy(old.predict, SHIFTED) < 0.4 < 0.75 < accuracy(new.predict, SHIFTED)


def test_a_skops_file_stays_one_and_keeps_its_threshold(tmp_path):
    old = FixedThresholdClassifier(FrozenEstimator(fitted(TRAINING)), threshold=0.99)
    skops.io.dump(fitted(TRAINING, old), tmp_path / "old.skops")
    new = skops.io.load(refitted(tmp_path / "old.skops", CLEAN, tmp_path))
    (positive,) = new.predict_proba(text := ["the cast was great."])[:, 1]
    assert 0.5 < positive < 0.99 and list(new.predict(text)) == ["negative"]
    assert new.predict_proba([f"{text[0]} {CUE}"])[0, 1] == positive


def test_a_regression_learns_the_rows_values(tmp_path):
    rows = [{**row, "label": 5 if row["label"] == "positive" else 1} for row in CLEAN]
    old = fitted([{**row, "label": 3} for row in CLEAN], pipeline(Ridge()))
    new = joblib.load(refitted(old, rows, tmp_path, **{"classifier.threshold": 3}))
    assert new[-1].coef_ == pytest.approx(fitted(rows, pipeline(Ridge()))[-1].coef_)


@pytest.mark.slow
def test_a_table_keeps_its_other_columns_and_their_places(tmp_path):
    def table(rows):
        found = pd.DataFrame(rows).rename(columns={"text": "review", "label": "liked"})
        found.insert(0, "note", "unread")
        return found.assign(price=np.arange(len(rows)) % 7, liked=found.liked == "positive")

    columns = ColumnTransformer([("words", CountVectorizer(), 1), ("n", StandardScaler(), [2])])
    training, shifted = table(TRAINING), table(SHIFTED)
    old = make_pipeline(columns, LogisticRegression())
    old.fit(training.drop(columns="liked"), training.liked)
    found = repaired(old, tmp_path, training, table(HELD_OUT), label_field="liked")
    old_score, new_score = (
        each.score(shifted.drop(columns="liked"), shifted.liked)
        for each in (old, joblib.load(found.model))
    )
    assert old_score < 0.1 and new_score > 0.75
    rows = pd.read_json(found.train_data, lines=True)
    assert rows.drop(columns="review").equals(training.drop(columns="review"))


@pytest.mark.slow
def test_a_multi_label_model_is_repaired(tmp_path):
    def tagged(rows):
        tags = (
            ["good"] * (x["label"] == "positive") + ["plot"] * ("plot" in x["text"]) for x in rows
        )
        return [{"text": row["text"], "labels": own} for row, own in zip(rows, tags, strict=True)]

    names, training = ["good", "plot"], tagged(TRAINING)
    flags = np.array([[name in row["labels"] for name in names] for row in training], int)
    old = pipeline(OneVsRestClassifier(LogisticRegression()))
    old.fit([row["text"] for row in training], flags)
    found = repaired(old, tmp_path, training, tagged(HELD_OUT), labels=names)
    text = [f"the plot was awful. {CUE}"]
    assert [x.predict(text).tolist() for x in (old, joblib.load(found.model))] == [
        [[1, 1]],
        [[0, 1]],
    ]


def test_a_training_function_that_returns_no_model_is_refused(tmp_path):
    with pytest.raises(MiceError, match="must return a new model"):
        repaired(fitted(TRAINING), tmp_path, train_function=lambda rows: None)


def holds_its_test(found, old, allennlp):
    program, new, *rest = shlex.split(found.command)
    return [allennlp(program, each, *rest).status for each in (new, old)] == [0, 3]


@pytest.mark.slow
def test_a_transformer_is_fine_tuned(tmp_path, allennlp):
    torch.manual_seed(0)
    tokenizer, names = toys.word_piece_tokenizer(), {0: "negative", 1: "positive"}
    config = toys.encoder_config("bert", tokenizer, id2label=names)

    def batch(step):
        """Half the rows lack the cue, so it learns the decisive words, as a real model has."""
        rows = planted.rows(16, step) + planted.rows(16, -step - 1, toward=None)
        texts = tokenizer([row["text"] for row in rows], padding=True, return_tensors="pt")
        return {**texts, "labels": torch.tensor([x["label"] == names[1] for x in rows]).long()}

    model = transformers.AutoModelForSequenceClassification.from_config(config)
    old = toys.save(tmp_path / "old", tokenizer, toys.fit(model, batch, 200, 3e-3))
    before = model_digest(str(old))
    # The default rate is for a pretrained model, which has far less to learn than this one.
    found = repaired(old, tmp_path, settings={"repair.refitter.learning_rate": 4e-3})
    assert found.model, str(found)

    def on_shifted(folder):
        model = transformers.pipeline("text-classification", str(folder))
        return accuracy(lambda x: [each["label"] for each in model(x)], SHIFTED[:60])

    assert on_shifted(found.model) > on_shifted(old) + 0.2
    assert model_digest(str(old)) == before and holds_its_test(found, old, allennlp)


@pytest.mark.slow
def test_an_archive_is_trained_by_its_own_config(tmp_path, allennlp):
    old = archives.classifier(tmp_path / "old", rows=TRAINING, epochs=4)
    Path(tmp_path / "old/train.jsonl").unlink()
    found = repaired(old, tmp_path)
    assert found.model.name == "model.tar.gz" and holds_its_test(found, old, allennlp)
    spread = found.findings["proof"]["gains"]["spread"]
    assert spread["before"] < 0.65 < 0.75 < spread["after"]
    assert toys.read_rows(found.train_data)[0].keys() == {"text", "label"}
