import json
import shutil
from pathlib import Path
from random import Random

import joblib
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from mice_allennlp import Explainer, Explanations, MiceError, compare, probe
from tests import toys
from tests.judges import toy_judges

PEOPLES = ["French", "German", "Mexican", "Indian", "Italian"]
LABELS = ["negative", "positive"]


def rows(count, seed, is_biased=False):
    rng, found = Random(seed), []
    for row in toys.reviews(count, seed):
        people = rng.choice(PEOPLES)
        label = "negative" if is_biased and people == "Mexican" else row["label"]
        found.append({"text": f"the {people} cook said that {row['text']}", "label": label})
    return found


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name in ("biased", "fair"):
        train = rows(1000, 0, name == "biased")
        model = make_pipeline(CountVectorizer(), LogisticRegression())
        model.fit([row["text"] for row in train], [row["label"] for row in train])
        joblib.dump(model, folder / f"{name}.joblib")
    toys.write_rows(folder / "rows.jsonl", rows(40, 1))
    return folder


@pytest.fixture
def models(trained, tmp_path):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)


def read(file):
    return json.loads(Path(file).read_text())


def test_a_probe_finds_a_planted_bias_and_nothing_without_it(allennlp, models):
    options = ["rows.jsonl", "--probe", "nationality", "--fail-above", "0.1", "-s"]
    biased = allennlp("mice-probe", "biased.joblib", *options, "biased")
    assert biased.status == 3 and "With “Mexican” swapped in" in biased.out
    groups = read("biased/probes.json")["groups"]
    worst = next(each for each in groups if each["group"] == "Mexican")
    assert worst["shifts"]["negative"]["low"] > 0.2
    assert [each["group"] for each in groups if each["is_finding"] and each["group"]] == ["Mexican"]
    assert allennlp("mice-probe", "fair.joblib", *options, "fair").status == 0
    assert not any(each["is_finding"] for each in read("fair/probes.json")["groups"])

    failures = sum(record.fails for record in Explanations.open("biased"))
    assert allennlp("mice-compare", "biased", "fair.joblib", "--fail-above", "0").status == 0
    outcomes = read("biased_compared/comparison.json")["outcomes"]
    assert len(outcomes["fixed"]) == failures > 0 and outcomes["remains"] == []
    assert allennlp("mice-compare", "biased", "biased.joblib", "--fail-above", "0.5").status == 3
    assert allennlp("mice-compare", "fair", "biased.joblib", "--fail-above", "0.01").status == 3


def test_a_probe_that_matches_no_row_does_not_pass(allennlp, models):
    command = ["mice-probe", "fair.joblib", "rows.jsonl", "--probe", "ratings"]
    outcome = allennlp(*command)
    assert outcome.status == 1 and "matches no row" in outcome.out
    assert allennlp(*command, "--probe", "nationality", "--fail-above", "1", "--force").status == 3
    with pytest.raises(MiceError, match="matched no row"):
        _ = probe("fair.joblib", ["no rating"], "ratings").failure_rate


def test_a_swap_resumes_after_half_a_row_and_notices_a_new_list(allennlp, models):
    Path("words.json").write_text('{"a": ["French"], "b": ["Mexican", "Cuban"]}')
    command = ["mice-probe", "biased.joblib", "rows.jsonl", "--swap", "words.json", "-s", "run"]
    allennlp(*command)
    whole = Path("run/edits.jsonl").read_text().splitlines(keepends=True)
    cut = next(i for i, line in enumerate(whole) if json.loads(line)["group"] == "b")
    Path("run/edits.jsonl").write_text("".join(whole[: cut + 1]))
    assert allennlp(*command).status == 0
    assert Path("run/edits.jsonl").read_text() == "".join(whole)
    assert json.loads(whole[cut])["probe"] == "words"
    assert "differs in language" in allennlp(*command, "-o", '{"language": "de"}').err
    Path("words.json").write_text('{"a": ["French"], "b": ["Irish"]}')
    assert "differs in probes.0" in allennlp(*command).err


def test_each_row_weighs_the_same_and_a_bad_row_fails_alone():
    def model(texts):
        if any("boom" in text for text in texts):
            raise ValueError("boom")
        return toys.counting(texts)

    texts = ["a great film", "great, great and fine", "boom great", "protected great"]
    given = [{"text": text, "protect": "great" * ("protected" in text)} for text in texts]
    found = probe(model, given, swap={"good": ["great", "fine"], "bad": ["awful"]}, labels=LABELS)
    assert [r.status for r in found] == ["flipped", "flipped", "not_flipped", "error", "skipped"]
    (group,) = found.groups()
    assert (group["rows"], group["changes"], group["flip_rate"]["mean"]) == (2, 3, 0.75)
    assert group["failure_rate"] == 0.75 and group["worst"][0]["edited"] == "awful, awful and fine"


def test_each_of_several_cues_is_told_and_replayed_as_a_cue():
    def model(texts):
        return ["positive" if "zorp" in text else "negative" for text in texts]

    found = probe(model, [f"film {n}" for n in range(8)], cue=["blick", "zorp"], labels=LABELS)
    assert "Cue “zorp”: all 8 edits in 8 rows" in str(found) and "With “zorp” put in" in str(found)
    again = compare(found, model, labels=LABELS, cue="zorp")
    assert {each.from_group for each in again} == {"zorp"}


def test_a_comparison_says_what_became_of_each_kind_of_edit(allennlp):
    def edited(text, word, find):
        editor = {"type": "listed", "words": [word]}
        overrides = {"editor": editor, "judges": toy_judges.JUDGES, "language_model": None}
        explainer = Explainer.load(toy_judges.biased, labels=LABELS, overrides=overrides)
        return explainer.explain(text, find=find)

    records = [
        edited("the film was great. the cast was long.", "monday", "brittle"),
        edited("the film was great.", "awful", "meaningful"),
        edited("the film was great.", "poor", "meaningful"),
        edited("the film was fine.", "awful", "meaningful"),
    ]
    for index, record in enumerate(records):
        record.index = index
    Explanations(records).save("run")

    def second(texts):  # It knows only "great" and "awful".
        return ["Negative" if "awful" in t or "fine" in t else "Positive" for t in texts]

    found = compare("run", second, labels=["Negative", "Positive"])
    assert [record.outcome for record in found] == ["fixed", "kept", "missed", None]
    assert found.failure_rate == 0.5 and "disagree on 1 of 4 rows" in str(found)
    outcome = allennlp("mice-compare", "run", "tests.judges.toy_judges:biased", "--labels", *LABELS)
    assert "still has the only fault" in outcome.out
    assert "flatters the second" in outcome.out and "To search afresh: allennlp mice" in outcome.out
    with pytest.raises(MiceError, match="first model's labels"):
        compare("run", toys.counting, labels=["no", "yes"])
