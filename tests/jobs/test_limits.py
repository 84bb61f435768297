"""A row past a limit ends by itself, and the run goes on."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from mice_allennlp import MiceError, Watch
from tests import toys
from tests.jobs import troubles

GOOD = {"text": "the film was great."}


@pytest.fixture
def run(mice, tmp_path):
    def run(rows, *arguments, predictor=troubles.PATH, **settings):
        data = toys.write_rows(tmp_path / "rows.jsonl", rows)
        settings = {**troubles.SETTINGS, **settings}
        return mice(data, *arguments, predictor=predictor, editor=None, settings=settings)

    return run


def test_a_predictor_that_hangs_costs_one_row(run):
    assert run([{"text": "great forever"}, GOOD], "--row-timeout", 0.5).status == 0
    hung, fine = troubles.edits("run")
    assert hung["status"] == "error" and "--row-timeout" in hung["message"]
    assert fine["status"] == "flipped"


@pytest.mark.parametrize("text", ["great forever", "great and slow"])
def test_the_time_limit_holds_off_the_main_thread(counting_explainer, text):
    def predict(texts):
        time.sleep(0.1 * any("slow" in each for each in texts))
        return troubles.predict(texts)

    explainer = counting_explainer(predict, row_timeout=0.15, searcher="paper")
    with ThreadPoolExecutor(1) as thread:
        late, fine = thread.submit(explainer.explain_many, [text, "great"]).result()
    assert "more than 0.15 seconds" in late.message and fine.flipped


def test_a_search_can_be_followed_and_cancelled(counting_explainer):
    explainer, steps = counting_explainer(), []
    found = explainer.explain("great, great film", watch=Watch(on_step=steps.append))
    assert steps[-1].flips and steps[-1].edit.text == found.edited
    watch = Watch(on_step=lambda step: watch.cancel())
    with pytest.raises(MiceError, match="cancelled"):
        explainer.explain("great, great film", watch=watch)


@pytest.mark.parametrize("row_timeout, timeout", [(0.2, 0), (0.2, 60), (60, 0.2)])
def test_the_rows_limit_and_the_watchs_both_hold(counting_explainer, row_timeout, timeout):
    explainer = counting_explainer(troubles.predict, row_timeout=row_timeout)
    for text in ("great", "awful", "a great film"):  # The predictor is checked on the first rows.
        explainer.read(text)
    with pytest.raises(MiceError, match="more than 0.2 seconds"):
        explainer.judged("great", "great forever", watch=Watch(timeout))


def test_a_catastrophic_pattern_costs_one_row(run, monkeypatch):
    monkeypatch.setattr("mice_allennlp.text.protection.PATTERN_SECONDS", 0.2)
    assert run([{"text": "a" * 80 + "!"}, GOOD], "--protect-pattern", "(a|aa)+$").status == 0
    stalled, fine = troubles.edits("run")
    assert "(a|aa)+$" in stalled["message"] and fine["status"] == "flipped"


def test_a_skipped_row_is_not_copied_into_the_run(run):
    assert run([{"text": "great " * 200_000}, GOOD]).status == 0
    assert all(file.stat().st_size < 100_000 for file in Path("run").iterdir())
    huge, other = troubles.edits("run")
    assert "1,200,000 characters, and the limit is 200,000" in huge["message"]
    assert huge["predictor_calls"] == 0 and other["status"] == "flipped"


def test_nan_in_a_row_leaves_the_records_json(run):
    assert run([{**GOOD, "score": float("nan"), "more": [float("inf")]}]).status == 0
    record = json.loads(Path("run/edits.jsonl").read_text(), parse_constant=pytest.fail)
    assert record["input"] == {**GOOD, "score": None, "more": [None]}


def uniform(texts):
    return np.full((len(texts), 1000), 0.001)


def test_an_edit_for_each_of_a_thousand_labels_is_refused(run):
    classifier = {"type": "callable", "labels": [f"l{n}" for n in range(1000)]}
    done = run([GOOD], "--contrast", "all", predictor=f"{__name__}:uniform", classifier=classifier)
    assert done.status == 1 and "1,000 labels, and its limit is 200" in done.err


def test_rays_client_is_refused_before_any_work(run):
    assert "on a node of the cluster" in run([GOOD], "--ray-address", "ray://localhost:1").err
