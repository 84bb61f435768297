"""Rows wait for a server side by side, and no row can tell."""

import threading
import time

import pytest

from mice_allennlp import Explainer
from mice_allennlp.concurrency.pool import as_finished
from mice_allennlp.concurrency.watch import Stopped, Watch
from mice_allennlp.engines.batching import Batcher
from tests import toys
from tests.chat_server import ChatServer
from tests.jobs import troubles

TEXTS = [row["text"] for row in toys.reviews(12, seed=5)]


def essence(record):
    return record.status, record.edited, record.predictor_calls, record.edited_probs


@pytest.fixture
def server():
    with ChatServer() as running:
        running.answer, running.delay = troubles.rewriter, 0.05
        yield running


def load(predictor, server, **keywords):
    offline = {"language_model": None, "judges": [], "fallback_editor": None}
    return Explainer.load(
        predictor, "writer", editor_endpoint=server.url, overrides=offline, **keywords
    )


def test_rows_in_flight_get_the_edits_that_they_get_alone(bert, server):
    alone = load(bert, server, rows_at_once=1).explain_many(TEXTS, progress=False)
    assert server.most_busy == 1 and all(each.flipped for each in alone)
    together = load(bert, server).explain_many(TEXTS, progress=False)
    assert server.most_busy > 1
    assert list(map(essence, together)) == list(map(essence, alone))


def test_a_local_predictor_is_never_called_twice_at_once(server):
    inside = threading.Lock()

    def predict(texts):
        assert inside.acquire(blocking=False)
        time.sleep(0.002)
        inside.release()
        return toys.counting(texts)

    found = load(predict, server, labels=["negative", "positive"]).explain_many(TEXTS)
    assert server.most_busy > 1 and all(each.flipped for each in found)


def test_with_no_server_the_predictor_runs_on_the_callers_thread(counting_explainer):
    threads = set()

    def predict(texts):
        threads.add(threading.current_thread())
        return toys.counting(texts)

    counting_explainer(predict, rows_at_once=4).explain_many(TEXTS, progress=False)
    assert threads == {threading.current_thread()}


def test_rows_in_flight_stop_with_their_caller_and_no_more_are_read():
    stopped, rows = threading.Event(), iter(range(100))

    def work(row, watch):
        try:
            while row:
                watch.check()
                time.sleep(0.001)
        except Stopped:
            stopped.set()
        return row

    results = as_finished(work, rows, 2, Watch)
    assert next(results) == 0
    results.close()
    assert stopped.wait(30) and next(rows) == 2


def test_a_batch_ends_where_padding_would_cost_more_than_a_pass():
    batches = []
    Batcher(8, padding=10).map(lambda b: batches.append(b) or b, [50, 3, 5, 48, 4], abs)
    assert batches == [[3, 4, 5], [48, 50]]
