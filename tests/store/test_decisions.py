"""A decision stays with its texts."""

import json
from pathlib import Path

import pytest

from mice_allennlp import Explanations, compare
from mice_allennlp.store.decisions import Decision
from mice_allennlp.store.migrations import upgrade_decisions
from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.workbench.review import Review
from tests import toys
from tests.reports.records import flip, write_run

ROWS = [{"text": f"great {name}", "mood": "positive"} for name in ("film", "plot")]
REVIEWED = [{"text": "poor plot", "mood": "negative"}]
REVIEW = [{"decision": "rejected"}, {"label": "negative", "text": "poor plot"}]


def another_model(texts):
    return toys.counting(texts)[:, ::-1] ** 2 / (toys.counting(texts) ** 2).sum(1, keepdims=True)


SECOND = [f"{__name__}:another_model", "--labels", "POSITIVE", "NEGATIVE"]


@pytest.fixture
def probing(allennlp):
    def run(rows, model=("tests.toys:counting", "--labels", "negative", "positive")):
        Path("words.json").write_text('{"good": ["great"], "bad": ["awful"]}')
        toys.write_rows(Path("d.jsonl"), rows)
        options = ["--swap", "words.json", "--label-field", "mood", "-s", "p", "--force"]
        assert allennlp("mice-probe", model[0], "d.jsonl", *model[1:], *options).status == 0

    run(ROWS)
    return run


def review(folder, bodies=REVIEW):
    for number, body in enumerate(bodies):
        Review(StoredRun(folder)).decide(number, body)


def exported(records):
    (Explanations.open(records) if isinstance(records, str) else records).export(
        "out.jsonl", force=True
    )
    return toys.read_rows(Path("out.jsonl"))


def as_release_2_wrote(index, edited, **decision):
    line = {"index": index, "contrast_label": "negative", "edited": edited}
    return json.dumps({**line, "decision": None, "label": None, "text": None, **decision}) + "\n"


@pytest.mark.parametrize("is_old", [False, True])
def test_decisions_survive_new_rows_another_model_and_an_absence(probing, is_old):
    if is_old:
        Path("p/decisions.jsonl").write_text(
            as_release_2_wrote(0, "awful film", decision="accepted")
            + as_release_2_wrote(0, "awful film", **REVIEW[0])
            + as_release_2_wrote(1, "awful plot", **REVIEW[1])
        )
    else:
        review("p")
    assert exported("p") == REVIEWED
    probing([{"text": "great music", "mood": "positive"}])
    twins = [flip("fine film", "awful film"), flip("great film", "awful film")]
    assert [StoredRun("p").decisions().on(each).decision for each in twins] == [None, "rejected"]
    probing([{"text": "great cast", "mood": "positive"}, *ROWS], SECOND)
    assert exported("p") == [{"text": "awful cast", "mood": None}, *REVIEWED]
    assert Review(StoredRun("p")).edit(2)["label"] == "NEGATIVE"


def test_an_old_decision_whose_row_has_moved_finds_it_but_never_guesses(tmp_path):
    records = [flip("new", "newer"), flip("good", "bad"), flip("a", "same"), flip("b", "same")]
    (write_run(tmp_path, records) / "decisions.jsonl").write_text(
        as_release_2_wrote(0, "bad", decision="rejected")
        + as_release_2_wrote(9, "same", decision="rejected")
        + as_release_2_wrote(3, "same", decision="accepted")
        + '{"index": 1, "contr'
    )
    for _ in ("before the upgrade", "after it"):
        decisions = StoredRun(tmp_path).decisions()
        assert [decisions.on(r).decision for r in records] == [None, "rejected", None, "accepted"]
        upgrade_decisions(decisions.path, records, None)
    assert len((tmp_path / "decisions.jsonl").read_text().splitlines()) == 4


def test_a_decision_on_a_pair_does_not_pass_to_another_premise(tmp_path):
    records = [flip("good", "bad", context={"premise": premise}) for premise in "ab"]
    StoredRun(write_run(tmp_path, records)).decisions().make(records[0], Decision("rejected"))
    assert [StoredRun(tmp_path).decisions().on(r).decision for r in records] == ["rejected", None]


def test_a_comparison_follows_the_review_of_its_first_run(allennlp, probing):
    assert allennlp("mice-compare", "p", *SECOND, "-s", "deep/er").status == 0
    review("p")
    assert exported("deep/er") == REVIEWED
    assert exported(compare("p", another_model, labels=SECOND[2:])) == REVIEWED
    review("deep/er", [{"decision": "accepted"}])
    assert exported("deep/er") == [{"text": "awful film", "mood": None}, *REVIEWED]
    assert exported("p") == REVIEWED
