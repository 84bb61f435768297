"""A gate passes only on a whole run, and the terminal says what is missing."""

import json
from pathlib import Path

import pytest

from mice_allennlp import Explanations, MiceError, compare, probe
from tests import toys

LABELS = ["negative", "positive"]
STEADY, FRAGILE = (f"{__name__}:{name}" for name in ("steady", "fragile"))


def steady(texts):
    return ["positive"] * len(texts)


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
        ("recording.MAX_ROW_CHARACTERS", 9, "the row has 14 characters, and the limit is 9"),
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
