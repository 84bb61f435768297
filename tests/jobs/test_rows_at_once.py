"""Rows share batches, and no row can tell."""

import time

import pytest

from mice_allennlp import Explainer
from mice_allennlp.common.interleaving import clock, interleaved, shared
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.explainer import rows_at_once
from mice_allennlp.nn.batching import Batcher
from tests import toys

TEXTS = [row["text"] for row in toys.reviews(12, seed=5)]


def doubled(batches):
    def double(items):
        batches.append(items)
        if "fails" in items:
            raise ValueError("no such item")
        if "hangs" in items:
            time.sleep(60)
        return [item * 2 for item in items]

    return lambda item: shared("double", double, [item])[0]


def test_the_first_row_runs_alone_and_later_ones_share_up_to_the_width():
    batches = []
    found = {n: each.result() for n, each in interleaved(doubled(batches), range(12), 4)}
    assert found == {n: 2 * n for n in range(12)}
    assert [len(batch) for batch in batches] == [1, 2, 4, 4, 1]


@pytest.mark.parametrize("fault, message", [("fails", "no such item"), ("hangs", "row-timeout")])
def test_a_fault_in_a_shared_batch_stays_with_its_row(fault, message):
    batches = []
    outcomes = dict(interleaved(doubled(batches), ["a", "b", fault, "c"], 4, timeout=0.5))
    assert ["b", fault] in batches
    assert message in str(outcomes.pop(fault).exception())
    assert [each.result() for each in outcomes.values()] == ["aa", "bb", "cc"]


def test_a_row_is_charged_its_share_of_a_batch(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])

    def six_seconds(items):
        now[0] += 6
        return items

    def seconds(size):
        started = clock()
        shared("key", six_seconds, [0] * size)
        return clock() - started

    assert [each.result() for _, each in interleaved(seconds, [1, 1, 2], 2)] == [6, 2, 4]


def test_rows_in_flight_are_unwound_when_the_caller_stops():
    unwound = []

    def work(item):
        try:
            return [shared("key", list, [item]) for _ in range(item)]
        finally:
            unwound.append(item)

    outcomes = interleaved(work, [1, 2, 50], 2)
    assert [next(outcomes)[0], next(outcomes)[0]] == [1, 2]
    outcomes.close()
    assert unwound == [1, 2, 50]


def test_a_batch_ends_where_padding_would_cost_more_than_a_pass():
    batches = []
    Batcher(8, padding=10).map(lambda b: batches.append(b) or b, [50, 3, 5, 48, 4], abs)
    assert batches == [[3, 4, 5], [48, 50]]


def essence(record):
    return record.edited, record.verdict, record.predictor_calls, record.edited_probs


@pytest.mark.parametrize("searcher", ["greedy", "paper"])
def test_rows_share_the_models_batches_and_get_the_edits_that_they_get_alone(
    bert, t5, gpt, masked_lm, searcher
):
    judges = [{"type": "masked_lm", "path": masked_lm}]
    settings = {"language_model": gpt, "judges": judges, "searcher.type": searcher}
    explainer = Explainer.load(bert, t5, overrides={**settings, "editor.decoder": "fast_float32"})
    passes = []
    for model in (explainer.classifier.model, explainer.editor.decoder.encoder):
        model.register_forward_hook(lambda *_: passes.append(1))
    alone = [essence(explainer.explain(text)) for text in TEXTS]
    count = len(passes)
    assert [essence(each) for each in explainer.explain_many(TEXTS, progress=False)] == alone
    assert len(passes) - count < 0.9 * count


def test_a_users_own_part_gets_one_row_at_a_time_unless_told(counting_explainer):
    assert rows_at_once(counting_explainer()) == 1
    assert rows_at_once(counting_explainer(rows_at_once=3)) == 3


@pytest.mark.parametrize("find", ["meaningful", "any"])
def test_real_models_in_int8_give_the_same_edits_in_any_company(request, find):
    source = RowSource(
        str(request.getfixturevalue("shared") / "data/aclImdb-sample.tar.gz"), "imdb"
    )
    texts = [" ".join(row["text"].split()[:14]) for _, row in list(source)[:5]]
    explainer = Explainer.load(
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        overrides={"find": find, "metrics": [], "searcher.max_calls": 60},
    )
    alone = [explainer.explain(text) for text in texts]
    together = explainer.explain_many(texts, progress=False)
    assert [(*essence(r), r.judgements) for r in together] == [
        (*essence(r), r.judgements) for r in alone
    ]
