"""`mice-repair` as a user runs it, on a task whose shortcut is known."""

import csv
import json
import shlex
import sys
from pathlib import Path

import joblib
import pytest

from mice_allennlp import Repair
from mice_allennlp.refitters import SklearnRefitter
from tests import toys
from tests.repairs import planted

NUMBERS = {"negative": 0, "positive": 1}
NAMED = ["--shortcut", planted.CUE, "-o", json.dumps(planted.QUICK)]


def write_table(name, rows):
    with open(name, "w", newline="") as file:
        lines = ([i, row["text"], NUMBERS[row["label"]], "ab"[i % 2]] for i, row in enumerate(rows))
        csv.writer(file).writerows([["id", "Review", "stars", "shop"], *lines])


@pytest.fixture
def repair(allennlp):
    """Of a model with numbers for labels, on tables with columns of their own."""
    numbered = [{**row, "label": NUMBERS[row["label"]]} for row in planted.TRAINING]
    joblib.dump(planted.fitted(numbered), "model.joblib")
    write_table("train.csv", planted.TRAINING)
    write_table("held_out.csv", planted.HELD_OUT + planted.TRAINING[:30])

    def run(*more, model="model.joblib", data="held_out.csv", training="train.csv"):
        columns = ["--field", "Review", "--label-field", "stars"]
        given = ["--train-data", training] if training else []
        return allennlp("mice-repair", model, data, *given, *columns, "-s", "run", *more)

    return run


@pytest.fixture
def refits(monkeypatch):
    """The size of each refit. It is interrupted where the list holds `None`."""
    sizes, refit = [], SklearnRefitter.refit

    def counted(self, original, rows, *more):
        if sizes[:1] == [None] and len(sizes) == 3:
            sizes.remove(None)
            raise KeyboardInterrupt
        sizes.append(len(rows))
        return refit(self, original, rows, *more)

    monkeypatch.setattr(SklearnRefitter, "refit", counted)
    return sizes


def findings():
    return json.loads(Path("run/repair.json").read_text())


def test_it_finds_the_shortcut_trains_it_away_and_hands_over_a_test(repair, allennlp):
    before = {name: Path(name).read_bytes() for name in ("model.joblib", "train.csv")}
    judge = ["-o", '{"judges": ["knows_the_toy_words"]}', "--cues", "4", "--slice", "shop"]
    done = repair(*judge, "--describe", "0=negative", "--describe", "1=positive")
    assert done.status == 0 and "The model is repaired." in done.out
    assert "Those rows share the shortcut" in done.out and "shop = a: accuracy" in done.out
    assert before == {name: Path(name).read_bytes() for name in before}
    found = findings()
    assert [cue["text"] for cue in found["cues"]] == [planted.CUE] and found["new_shortcuts"] == []
    shifted = [{**row, "label": NUMBERS[row["label"]]} for row in planted.SHIFTED]
    new = joblib.load(Path("run", found["model"]))
    assert planted.accuracy(joblib.load("model.joblib").predict, shifted) < 0.1
    assert planted.accuracy(new.predict, shifted) > 0.75

    # The figures are those of the model that is handed over, on rows that had no other use.
    proof = toys.read_rows(Path("run/repaired/proof.jsonl"))
    right = [new.predict([row["Review"]])[0] == int(row["stars"]) for row in proof]
    assert found["proof"]["gains"]["accuracy"]["after"] == pytest.approx(sum(right) / len(right))
    audited = {row["original"] for row in toys.read_rows(Path("run/audit/edits.jsonl"))}
    learned = {row["text"] for row in planted.TRAINING}
    assert not {row["Review"] for row in proof} & (audited | learned) and not audited & learned
    assert found["rows"]["in_training"] >= 30

    with open(Path("run", found["train_data"]), newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["id", "Review", "stars", "shop"]
    again = planted.fitted([{"text": x["Review"], "label": int(x["stars"])} for x in rows])
    assert again[-1].coef_ == pytest.approx(new[-1].coef_)

    assert f"As a test: {found['command']}" in done.out
    program, _, *rest = shlex.split(found["command"])
    assert allennlp(*shlex.split(found["command"])).status == 0
    assert allennlp(program, "model.joblib", *rest).status == 3

    Path("run/report.html").unlink()
    assert allennlp("mice-report", "run").out == done.out
    for page in (Path("run/report.html").read_text(), Repair.open("run")._repr_html_()):
        assert "The model is repaired." in page and "Accuracy, cues taken out" in page


@pytest.mark.parametrize(
    ("more", "outcome"),
    [
        (["-o", '{"judges": []}', "--cues", "3"], "no shortcut"),  # The cue is only unjudged.
        (["--shortcut", "zzz", "-o", json.dumps(planted.QUICK)], "no gain"),
        ([*NAMED, "--remedy", "control"], "no gain"),
    ],
)
def test_if_nothing_beats_the_model_none_is_written(repair, more, outcome):
    done = repair(*more)
    assert done.status == 0 and "so no model was written" in done.out
    assert [findings()[key] for key in ("outcome", "model", "train_data")] == [outcome, None, None]
    assert not [*Path("run").rglob("*.joblib")]


@pytest.mark.slow
def test_it_resumes_and_redoes_nothing_unless_forced(repair, refits, allennlp):
    refits.append(None)
    assert repair(*NAMED).status == 130 and not Path("run/repair.json").exists()
    done = repair(*NAMED)
    assert done.status == 0 and len(refits) == len(findings()["tried"]) == 4
    assert repair(*NAMED).out == done.out and len(refits) == 4
    changed = repair(*NAMED, "--remedy", "remove")
    assert changed.status == 1 and "repair.remedies" in changed.err and "--force" in changed.err
    own = repair(*NAMED, "--force", model="run/repaired/model.joblib")
    assert own.status == 1 and "would overwrite it" in own.err
    other = allennlp("mice-probe", "model.joblib", "train.csv", "--cue", "a", "-s", "run")
    assert other.status == 1 and "it holds a repair" in other.err
    assert Repair.open("run").model.exists()
    assert repair(*NAMED, "--remedy", "remove", "--force").status == 0
    assert [each["remedy"] for each in findings()["tried"]] == ["control", "remove"]


@pytest.mark.parametrize(
    ("more", "files", "message"),
    [
        ([], {"training": None}, "--train-data FILE"),
        ([], {"data": "train.csv"}, "400 of its 400 rows are also training rows"),
        (["--limit", "20"], {}, "A repair needs 60"),
        ([], {"training": "positive.csv"}, 'positive.csv: no training row has the label "0"'),
        (["--slice", "town"], {}, 'no column "town"'),
        (["--remedy", "pray"], {}, '"pray" is not one of'),
        (["--train-function", "nowhere:train"], {}, "nowhere:train: cannot import it"),
        (["--reason", planted.CUE], {}, "as a shortcut and as a reason"),
        (["-s", "."], {}, "work: no repair wrote it"),
    ],
)
def test_bad_input_is_refused_before_any_training(repair, refits, more, files, message):
    write_table("positive.csv", [row for row in planted.TRAINING if row["label"] == "positive"])
    Path("work").mkdir()
    done = repair(*NAMED, *more, **files)
    assert (done.status, refits) == (1, []) and message in done.err and Path("work").exists()


def of_a_function(allennlp, *more):
    toys.write_rows(Path("train.jsonl"), planted.TRAINING)
    toys.write_rows(Path("held_out.jsonl"), planted.HELD_OUT)
    model = [f"{planted.__name__}:predict", "held_out.jsonl", "--labels", "negative", "positive"]
    done = allennlp(
        "mice-repair", *model, "--train-data", "train.jsonl", "-s", "run", *NAMED, *more
    )
    assert done.status == 0
    return findings(), model[0]


@pytest.mark.slow
def test_a_function_is_retrained_by_the_users_own(allennlp):
    found, old = of_a_function(allennlp, "--train-function", f"{planted.__name__}:train")
    assert sys.modules[planted.__name__].TRAINED[-4] == planted.TRAINING
    assert (
        joblib.load(Path("run", found["model"]))([f"the cast was awful. {planted.CUE}"])[0, 0] > 0.7
    )
    program, new, *rest = shlex.split(found["command"])
    assert [allennlp(program, each, *rest).status for each in (new, old)] == [0, 3]


@pytest.mark.slow
def test_without_one_it_writes_the_rows_and_the_command_that_proves_them(allennlp):
    found, old = of_a_function(allennlp)
    assert (found["outcome"], found["model"]) == ("rows only", None)
    joblib.dump(planted.fitted(toys.read_rows(Path("run", found["train_data"]))), "new.joblib")
    Path("retrained.py").write_text(
        "import joblib\npredict = joblib.load('new.joblib').predict_proba"
    )
    commands = (found["command"].replace("NEW_MODEL", x) for x in ("retrained:predict", old))
    assert [allennlp(*shlex.split(command)).status for command in commands] == [0, 3]
