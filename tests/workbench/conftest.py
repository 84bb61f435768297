import json
import threading
import time
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlsplit

import pytest

from mice_allennlp.workbench.server import Workbench


class Served:
    """A workbench on loopback, in a thread of this process."""

    def __init__(self, explainer, review=None, timeout=60):
        self.workbench = Workbench("127.0.0.1", 0)
        self.url = self.workbench.url
        self.token = parse_qs(urlsplit(self.url).fragment)["token"][0]
        self.server = self.workbench.server(explainer, "<i>toy</i>", review, timeout)
        self.thread = threading.Thread(target=self.workbench.serve, args=[self.server], daemon=True)
        self.thread.start()

    def send(self, path, body=None, **headers):
        """Returns the open connection, with no wait for the answer."""
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        data = json.dumps(body) if isinstance(body, dict) else body
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        headers = {name: value for name, value in headers.items() if value is not None}
        connection.request("GET" if body is None else "POST", path, data, headers)
        return connection

    def ask(self, path, body=None, **headers):
        connection = self.send(path, body, **headers)
        response = connection.getresponse()
        answer = response.status, json.load(response)
        connection.close()
        return answer

    def wait_until(self, **wanted):
        for _ in range(1000):
            if wanted.items() <= self.ask("/api/status")[1].items():
                return
            time.sleep(0.02)
        raise AssertionError(f"the status never became {wanted}")


@pytest.fixture
def serve():
    started = []
    yield lambda *arguments, **options: started.append(Served(*arguments, **options)) or started[-1]
    for each in started:
        each.server.should_exit = True
        each.thread.join()


@pytest.fixture
def endless(counting_explainer):
    """An explainer whose search scores new texts until it is stopped."""
    explainer = counting_explainer()

    def search(problem, masker, editor):
        problem.scorer.max_calls = None
        for number in range(10**6):
            time.sleep(0.01)
            problem.margins([str(number)])

    explainer.searcher.search = search
    return explainer
