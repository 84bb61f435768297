"""Rows on several threads share one endpoint."""

import time
from concurrent.futures import ThreadPoolExecutor

from mice_allennlp.engines.endpoint import Endpoint, Question
from mice_allennlp.store import replies
from tests.chat_server import completion


def test_each_gets_its_own_replies_and_concurrency_bounds_them_all(server, tmp_path):
    open_requests, most = [], []

    def echo(request):
        open_requests.append(request)
        most.append(len(open_requests))
        time.sleep(0.02)
        open_requests.remove(request)
        return completion(request["messages"][1]["content"].upper())

    def row(name):
        questions = [Question("Repeat.", f"{name} {number}") for number in range(3)]
        return [reply.text for reply in model.ask(questions, 16)]

    server.answer, file = echo, tmp_path / "replies.sqlite"
    model = Endpoint("mock", server.url, concurrency=2, replies=str(file))
    with ThreadPoolExecutor(6) as threads:
        found = list(threads.map(row, "aabbccddeeff"))
    assert found == [[f"{name} {number}" for number in range(3)] for name in "AABBCCDDEEFF"]
    assert max(most) == 2
    assert replies.usage(file)["requests"] == len(server.requests) == 18
