import json
from pathlib import Path

import pytest

from tests import toys

PAIRS = [
    ("the film was great.", "the film was awful."),
    ("the film was awful.", "the plot was awful. the cast was old."),
    ("the cast was great.", ""),
]


@pytest.fixture
def evaluate(allennlp, bert):
    def run(*arguments, predictor=bert):
        settings = '{"language_model": null, "judges": []}'
        return allennlp("mice-evaluate", predictor, *arguments, "-s", "scored", "-o", settings)

    return run


def metrics(folder="scored"):
    return json.loads(Path(folder, "metrics.json").read_text())


def check():
    expected = {"flip_rate": 0.5, "minimality": 0.2, "minimality_all_pairs": 0.7, "skipped": 1}
    assert {key: metrics()[key] for key in expected} == pytest.approx(expected)
    first = toys.read_rows(Path("scored/edits.jsonl"))[0]
    assert first["changes"] == [{"start": 13, "end": 18, "old": "great", "new": "awful"}]
    assert "minimality all pairs" in Path("scored/report.html").read_text()


def test_one_file_of_pairs(evaluate):
    rows = [{"original": old, "edited": new} for old, new in PAIRS]
    assert evaluate(toys.write_rows(Path("pairs.jsonl"), rows)).status == 0
    check()


def test_other_column_names(evaluate):
    Path("pairs.csv").write_text("Before;After\n" + "".join(f"{a};{b}\n" for a, b in PAIRS))
    assert "--original-field" in evaluate("pairs.csv").err
    evaluate("pairs.csv", "--original-field", "before", "--edited-field", "after")
    check()


def test_two_files_that_match_row_by_row(evaluate):
    old, new = ([{"text": text} for text in side] for side in zip(*PAIRS, strict=True))
    files = toys.write_rows(Path("old.jsonl"), old), toys.write_rows(Path("new.jsonl"), new[:2])
    assert "old.jsonl, line 3: new.jsonl has no row to go with this one" in evaluate(*files).err
    toys.write_rows(files[1], new)
    evaluate(*files)
    check()


def test_a_runs_own_edits_score_as_the_run_did(mice, evaluate, data):
    mice(data)
    evaluate("run/edits.jsonl")
    assert [metrics()[key] for key in ("flip_rate", "minimality")] == [
        metrics("run")[key] for key in ("flip_rate", "minimality")
    ]


def test_published_minimalities(shared, evaluate):
    predictor = shared / "archives/imdb_cnn.tar.gz"
    human = [shared / f"data/imdb_contrast_set_{side}.tsv" for side in ("original", "contrast")]
    evaluate(*human, predictor=predictor)
    assert metrics()["minimality_all_pairs"] == pytest.approx(0.137, abs=0.001)
    fields = ["--original-field", "orig_text", "--edited-field", "gen_text", "--force"]
    evaluate(shared / "data/ceval_mice_imdb.csv", *fields, predictor=predictor)
    assert metrics()["minimality_all_pairs"] == pytest.approx(0.154, abs=0.001)


def test_rescoring_passes_over_skipped_rows_and_needs_the_runs_field(mice, evaluate):
    rows = [{"premise": old, "hypothesis": "the plot was long."} for old in (PAIRS[0][0], "")]
    mice(toys.write_rows(Path("rows.jsonl"), rows), "--field", "premise")
    assert "Pass --field premise" in evaluate("run/edits.jsonl").err
    assert evaluate("run/edits.jsonl", "--field", "premise").status == 0
    first, second = (toys.read_rows(Path(name, "edits.jsonl")) for name in ("run", "scored"))
    assert [(r["status"], r["context"]) for r in first] == [
        (r["status"], r["context"]) for r in second
    ]


def test_an_original_that_has_the_edited_rows_label_already_is_skipped(allennlp, tmp_path):
    before = [{"text": "great", "label": "positive"}, {"text": "awful", "label": "positive"}]
    after = [{"text": "so awful", "label": "negative"}] * 2
    files = [
        toys.write_rows(tmp_path / f"{i}.jsonl", rows) for i, rows in enumerate((before, after))
    ]
    options = [
        "--labels",
        "negative",
        "positive",
        "-s",
        "run",
        "-o",
        '{"language_model": null, "judges": []}',
    ]
    allennlp("mice-evaluate", "tests.toys:counting", *files, *options)
    assert [r["status"] for r in toys.read_rows(tmp_path / "run/edits.jsonl")] == [
        "flipped",
        "skipped",
    ]
