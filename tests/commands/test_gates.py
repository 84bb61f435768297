"""A gate passes only on a whole run, and the terminal says what is missing."""

import json
from pathlib import Path
from random import Random
from threading import Event

import pytest

from mice_allennlp import Explanations, MiceError, compare, probe
from tests import toys

LABELS = ["negative", "positive"]
RELEASE = Event()
STEADY, FRAGILE, CONSTANT = (f"{__name__}:{name}" for name in ("steady", "fragile", "constant"))


def steady(texts):
    return ["negative" if "0" in text else "positive" for text in texts]


def constant(texts):
    return ["positive"] * len(texts)


def hanging(texts):
    if any("movie" in text for text in texts):
        RELEASE.wait(30)
    return steady(texts)


def fragile(texts):
    if any("boom" in text for text in texts):
        raise ValueError("it went boom")
    return steady(texts)


@pytest.fixture
def probing(allennlp):
    Path("words.json").write_text('{"a": ["film"], "b": ["movie", "show"]}')

    def run(model, texts, *options):
        toys.write_rows(Path("rows.jsonl"), [{"text": text} for text in texts])
        command = ["mice-probe", model, "rows.jsonl", "--swap", "words.json", "-s", "p"]
        return allennlp(*command, "--labels", *LABELS, *options)

    return run


@pytest.fixture
def comparing(allennlp):
    return lambda run, *options: allennlp(
        "mice-compare", run, STEADY, "--labels", *LABELS, "--fail-above", 1, *options
    )


def read(file):
    return json.loads(Path(file).read_text())


def test_one_error_fails_every_gate(probing, comparing):
    texts = [*(f"film {i}" for i in range(8)), "film boom", "boom film"]
    cause = "Row 8 and 1 more failed: ValueError: it went boom."
    plain = probing(FRAGILE, texts)
    assert plain.status == 0 and cause in plain.out
    for gate in (probing(FRAGILE, texts, "--fail-above", 1), comparing("p")):
        assert gate.status == 3 and cause in gate.err
    assert read("p_compared/comparison.json")["failure_rate"] is None
    found = probe(fragile, texts, swap="words.json", labels=LABELS)
    for each in (found, Explanations.open("p"), compare(found, steady, labels=LABELS)):
        with pytest.raises(MiceError, match=cause):
            _ = each.failure_rate
        assert each.filter(lambda record: record.status != "error").failure_rate == 0


@pytest.mark.parametrize("lines, extra, missing", [(4, 0, 3), (4, 50, 3), (9, 0, 1), (9, 50, 1)])
def test_a_killed_run_is_never_called_complete(probing, comparing, lines, extra, missing):
    texts = [f"film {i}" for i in range(5)]
    probing(STEADY, texts)
    whole = Path("p/edits.jsonl").read_bytes().splitlines(keepends=True)
    Path("p/edits.jsonl").write_bytes(b"".join(whole[:lines]) + whole[lines][:extra])

    gate = comparing("p")
    assert gate.status == 3 and f"lacks {missing} of its rows" in gate.err
    assert "first run was not finished" in gate.out
    assert "first run was not finished" in Path("p_compared/report.html").read_text("utf-8")
    assert read("p_compared/metrics.json")["complete"] is False
    assert comparing("p_compared").status == 3
    Explanations.open("p").save("saved")
    opened = map(Explanations.open, ("p", "p_compared", "saved"))
    for each in (*opened, compare("p", steady, labels=LABELS)):
        assert each.metrics()["complete"] is False
        with pytest.raises(MiceError, match=f"lacks {missing} of its rows"):
            _ = each.failure_rate

    assert probing(STEADY, texts, "--fail-above", 0).status == 0
    assert comparing("p").status == 0 and read("p_compared/metrics.json")["complete"]
    assert Explanations.open("p")[:2].failure_rate == 0


@pytest.mark.parametrize(
    "limit, value, cause",
    [
        ("jobs.probing.MOST_VARIANTS", 3, "the probe makes over 3 changes here"),
        ("trials.recording.MAX_ROW_CHARACTERS", 9, "the row has 14 characters, and the limit is 9"),
    ],
)
def test_a_row_past_a_limit_has_its_cause_in_the_terminal(
    probing, comparing, monkeypatch, limit, value, cause
):
    monkeypatch.setattr(f"mice_allennlp.{limit}", value)
    past, options = "film 1 2 3 4 5", ["--probe", "numbers", "--force"]
    some = probing(STEADY, ["film 1", past], *options)
    assert some.status == 0 and cause in some.out
    for gate in (probing(STEADY, ["film 1", past], *options, "--fail-above", 1), comparing("p")):
        assert gate.status == 3 and cause in gate.err
    every = probing(STEADY, [past], *options)
    assert every.status == 1 and cause in every.err
    assert "flip rate" not in every.out and "matches no row" not in every.out


def test_an_empty_text_fails_no_gate(probing):
    assert probing(STEADY, ["film", " "], "--fail-above", 0).status == 0


def test_a_model_with_one_answer_passes_no_gate_that_gold_labels_do_not_vouch_for(
    probing, allennlp
):
    def gate(command, *labels):
        rows = [{"text": f"film {i}", "label": label} for i, label in enumerate(labels, 1)]
        toys.write_rows(Path("gold.jsonl"), rows)
        options = ["--labels", *LABELS, "--force", "--fail-above", 0]
        probed = allennlp(
            "mice-probe", CONSTANT, "gold.jsonl", "--swap", "words.json", "-s", "g", *options
        )
        return probed if command == "probe" else allennlp("mice-compare", "g", CONSTANT, *options)

    probing(STEADY, ["film 0", "film 1"])
    unlabelled = allennlp("mice-compare", "p", CONSTANT, "--labels", *LABELS, "--fail-above", 0)
    assert unlabelled.status == 3 and 'gives "positive" for every text' in unlabelled.err
    for command in ("probe", "compare"):
        assert gate(command, "positive", "negative").status == 3
        assert gate(command, "positive", "positive").status == 0


def test_each_comparison_of_a_run_is_kept(probing, allennlp):
    def compared(model, *options):
        return allennlp("mice-compare", "p", model, "--labels", *LABELS, *options)

    probing(STEADY, ["film 0", "film 1"])
    assert [compared(model).status for model in (STEADY, CONSTANT, STEADY)] == [0, 0, 0]
    differing = {
        x.name: read(x / "comparison.json")["differ_on_the_original"] for x in Path().glob("p_*")
    }
    assert differing == {"p_compared": [], "p_compared_2": [0]}
    refused = compared(CONSTANT, "-s", "p_compared")
    assert refused.status == 1 and "--force" in refused.err
    assert compared(CONSTANT, "-s", "p_compared", "--force").status == 0
    assert read("p_compared/comparison.json")["differ_on_the_original"] == [0]


def test_a_second_model_that_hangs_is_given_up_on(probing, allennlp):
    probing(STEADY, ["film 0", "film 1"])
    RELEASE.clear()
    done = allennlp(
        "mice-compare", "p", f"{__name__}:hanging", "--labels", *LABELS, "--row-timeout", 0.3
    )
    RELEASE.set()
    assert done.status == 1 and "--row-timeout" in done.err


def test_a_second_model_that_answers_by_chance_is_noticed():
    rng = Random(0)

    def tossing(texts):
        return [rng.choice(LABELS) if "movie" in text else "positive" for text in texts]

    found = probe(
        steady,
        [f"film {i}" for i in range(20)],
        swap={"a": ["film"], "b": ["movie"]},
        labels=LABELS,
    )
    with pytest.raises(MiceError, match="random|chance|same text"):
        compare(found, tossing, labels=LABELS)
