"""Many rows from Python."""

import subprocess
import sys
from pathlib import Path

import datasets
import pandas as pd
import pytest

from mice_allennlp import Explainer, Explanations, MiceError, tune_editor
from tests import toys
from tests.reports.records import flip, write_run

ROWS = toys.reviews(4)


def test_a_list_a_frame_and_a_dataset_give_the_same(counting_explainer):
    explainer, names = counting_explainer(), datasets.ClassLabel(names=["positive", "negative"])
    dataset = datasets.Dataset.from_list(ROWS).cast_column("label", names)
    expected = [(explainer.explain(row).edited, row["label"]) for row in ROWS]
    for rows in (ROWS, pd.DataFrame(ROWS), dataset):
        assert [(r.edited, r.gold_label) for r in explainer.explain_many(rows)] == expected


def test_a_bad_row_is_survived_and_the_results_filter_draw_and_save(counting_explainer, tmp_path):
    found = counting_explainer().explain_many(
        ["<b>great</b>", {"body": "x"}, 7, *["so great"] * 10]
    )
    assert found.to_pandas()["status"].tolist() == ["flipped", "error", "error", *["flipped"] * 10]
    assert "no text to edit" in found[1].message
    assert len(found.filter(flipped=True).filter(lambda record: record.index > 3)) == 9
    assert found.artifacts()["labels"]["negative"]["removed"][0]["word"] == "great"
    assert "To audit: mice-audit" in str(found[:3])
    assert "&lt;b&gt;" in found._repr_html_() and "<b>great" not in found._repr_html_()
    found.save(tmp_path / "run")
    assert list(Explanations.open(tmp_path / "run")) == list(found)
    assert (tmp_path / "run/report.html").exists()
    with pytest.raises(MiceError, match="already"):
        found.save(tmp_path / "run")


def test_tuning_an_editor_is_one_call(tmp_path, t5):
    overrides = {"stage1.model.model_name": t5, "stage1.dataset_reader.max_texts": 16}
    options = {
        "labels": ["negative", "positive"],
        "overrides": {**overrides, "language_model": None, "judges": []},
    }
    archive = tune_editor(toys.counting, pd.DataFrame(toys.reviews(200)), tmp_path, **options)
    assert (
        Explainer.load(toys.counting, archive, **options).editor.tuning.labels == options["labels"]
    )
    with pytest.raises(MiceError, match="has 4 rows"):
        tune_editor(toys.counting, ROWS, tmp_path / "few", **options)
    with pytest.raises(MiceError, match="differs in"):
        tune_editor(toys.counting, toys.reviews(200, seed=1), tmp_path, **options)


def test_help_and_reports_import_no_model_library(tmp_path):
    run = write_run(tmp_path / "run", [flip("good", "bad")])
    for name, argument in (("mice", "--help"), ("mice-report", run)):
        program = Path(sys.executable).with_name(name)
        command = [sys.executable, "-X", "importtime", program, argument]
        imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert " mice_allennlp.commands.frame" in imported
        assert " torch" not in imported and " allennlp" not in imported
