"""Verdicts, and the search that the judges steer, with judges whose answers are known."""

import csv
import json
from pathlib import Path

import pytest

from mice_allennlp import Explainer, MiceError
from mice_allennlp.judges import Judge
from tests import toys
from tests.judges import toy_judges
from tests.judges.toy_judges import JUDGES, biased

TEXT = "the film was great. the plot was long."
WORDS = ["zzz", "monday", "awful", "poor"]


@pytest.fixture
def explainer(counting_explainer):
    def make(words=WORDS, **settings):
        editor = {"editor.type": "listed", "editor.words": words}
        return counting_explainer(biased, **{**editor, "judges": JUDGES, **settings})

    return make


def test_each_kind_is_found_when_it_is_asked_for(explainer):
    meaningful, brittle = (explainer().explain(TEXT, find=f) for f in (None, "brittle"))
    assert meaningful.verdict == "meaningful" and "great" not in meaningful.edited
    assert meaningful.judgements == [{"toy_reads": 1.0, "toy_meaning": 1.0}]
    assert brittle.verdict == "brittle"
    assert brittle.edited == "the film was great. the plot was monday."


def test_find_any_is_the_search_without_judges(explainer):
    judged, unjudged = explainer(["zzz"], find="any"), explainer(["zzz"], judges=[])
    ours, theirs = judged.explain(TEXT), unjudged.explain(TEXT)
    assert (ours.edited, ours.predictor_calls) == (theirs.edited, theirs.predictor_calls)
    assert (ours.verdict, theirs.verdict, theirs.judgements) == ("garbled", None, [])


@pytest.mark.parametrize("words, verdict", [(["zzz", "monday"], "brittle"), (["zzz"], "garbled")])
def test_the_best_other_flip_comes_under_its_true_verdict(explainer, words, verdict):
    found = explainer(words).explain(TEXT, protect=["the film was great.", "the plot was"])
    assert found.flipped and found.verdict == verdict


def test_opaque_labels_are_readable_until_they_are_described(explainer, caplog):
    found = explainer(labels=["0", "LABEL_1"]).explain(TEXT)
    assert found.verdict == "readable" and caplog.text.count("Meaning is not judged") == 1
    described = explainer(labels=["0", "1"], describe={"0": "negative", "1": "positive"})
    assert described.explain(TEXT).verdict == "meaningful"
    with pytest.raises(MiceError, match='describe: unknown label "2"'):
        explainer(labels=["0", "1"], describe={"2": "mixed"})


def test_a_narrow_flip_is_marked_and_a_clear_one_can_be_asked_for(explainer):
    text = "the film was great. the cast was fine."
    narrow = explainer(["awful"]).explain(text)
    assert narrow.narrow and " · narrow · meaningful" in str(narrow)
    clear = explainer(["awful"], **{"searcher.min_probability": 0.8}).explain(text)
    assert clear.narrow is False and clear.edited_probs["negative"] > 0.8


@pytest.mark.parametrize("find", ["meaningful", "any"])
def test_an_insult_is_filled_in_only_if_allowed_or_there_already(explainer, find):
    assert "stupid" not in explainer(["stupid"], find=find).explain(TEXT).edited
    assert "stupid" in explainer(["stupid"], find=find, allow_offensive=True).explain(TEXT).edited
    text = "the cast was stupid." + " the film was great." * 10
    assert explainer(["stupid"], find=find).explain(text).edited.count("stupid") == 2


def test_a_judge_that_scores_out_of_range_is_named(explainer):
    @Judge.register("wild", exist_ok=True)
    class Wild(Judge):
        question = "reads"

        def score(self, sentences, aim):
            return [7.0] * len(sentences)

    with pytest.raises(MiceError, match='"wild" must give each sentence a score from 0 to 1'):
        explainer(judges=["wild"]).explain(TEXT)


def test_the_predictors_own_model_is_no_judge(bert):
    settings = {"language_model": None, "judges": [{"type": "masked_lm", "path": bert}]}
    with pytest.raises(MiceError, match="the predictor's own model"):
        Explainer.load(bert, overrides={**settings, "editor.type": "toy"}).explain(TEXT)


SETTINGS = {
    "classifier": {"type": "callable", "labels": ["negative", "positive"]},
    "judges": JUDGES,
    "language_model": None,
}
PATH = f"{toy_judges.__name__}:biased"


def test_a_run_shows_verdicts_everywhere_and_ranks_brittle_words_apart(mice, allennlp, tmp_path):
    data = toys.write_rows(tmp_path / "rows.jsonl", [{"text": TEXT}])
    for find, word in (("brittle", "long"), ("meaningful", "great")):
        words = ["monday"] if find == "brittle" else ["awful"]
        settings = {**SETTINGS, "editor": {"type": "listed", "words": words}}
        done = mice(data, "--find", find, "--force", predictor=PATH, editor=None, settings=settings)
        assert f"· {find}" in done.out and f"1 flipped (1 {find}" in done.out
        assert json.loads(Path("run/metrics.json").read_text())["verdicts"][find] == 1
        allennlp(
            "mice-report",
            "run",
            "--force",
            "--csv",
            "a.csv",
            "--max-minimality",
            1,
            "--min-count",
            1,
        )
        assert f'class="tag {find}"' in Path("run/report.html").read_text()
        assert next(csv.DictReader(Path("a.csv").read_text().splitlines()))["verdict"] == find
        tables = json.loads(Path("run/artifacts.json").read_text())["verdicts"]
        assert list(tables) == [find] and tables[find]["negative"]["removed"][0]["word"] == word


def test_every_pair_gets_a_verdict_flipped_or_not(allennlp):
    edits = {
        "the film was awful. the plot was long.": ("flipped", "meaningful"),
        "the film was great. the plot was monday.": ("flipped", "brittle"),
        "the film was zzz. the plot was long.": ("flipped", "garbled"),
        "the film was great. the plot was old.": ("not_flipped", "brittle"),
        # The flip does not need the change that has no bearing.
        "the film was awful. the plot was old.": ("flipped", "meaningful"),
    }
    rows = [{"original": TEXT, "edited": edited, "contrast_label": "negative"} for edited in edits]
    pairs = toys.write_rows(Path("pairs.jsonl"), rows)
    assert (
        allennlp("mice-evaluate", PATH, pairs, "-s", "run", "-o", json.dumps(SETTINGS)).status == 0
    )
    found = toys.read_rows(Path("run/edits.jsonl"))
    assert {r["edited"]: (r["status"], r["verdict"]) for r in found} == edits
