import json
import threading
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from mice_allennlp import Explainer
from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.workbench.review import Review
from mice_allennlp.workbench.server import Workbench
from tests.reports.records import write_run
from tests.workbench.reviewer import Reviewer
from tests.workbench.toys import Turning, biased

expect.set_options(timeout=30_000)


class Served:
    """A workbench on loopback, in a thread of this process."""

    def __init__(self, explainer, review=None, port=0):
        self.workbench = Workbench("127.0.0.1", port)
        self.url, self.port = self.workbench.url, urlsplit(self.workbench.url).port
        self.token = parse_qs(urlsplit(self.url).fragment)["token"][0]
        self.server = self.workbench.server(explainer, "<i>toy</i>", review)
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

    def stop(self):
        """As Ctrl-C does."""
        self.server.should_exit = True
        self.thread.join()


@pytest.fixture
def serve():
    started = []
    yield lambda *arguments, **options: started.append(Served(*arguments, **options)) or started[-1]
    for each in started:
        each.stop()


@pytest.fixture
def visit(browser):
    """Opens a page, which may raise no error and ask no other server."""
    problems, context = [], browser.new_context(viewport={"width": 1200, "height": 750})

    def opened(url, width=None):
        page, server = context.new_page(), url.partition("/#")[0]
        if width:
            page.set_viewport_size({"width": width, "height": 750})
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: server in r.url or problems.append(r.url))
        page.goto(url)
        return page

    yield opened
    context.close()
    assert problems == []


@pytest.fixture
def rewriting():
    """Explains a function with an editor that turns each adjective round, and with toy judges."""

    def make(function=biased, labels=("negative", "positive"), **overrides):
        settings = {"editor.type": Turning.NAME, "judges": ["toy_reads", "toy_meaning"]}
        return Explainer.load(function, labels=labels, overrides={**settings, **overrides})

    return make


@pytest.fixture
def endless(counting_explainer):
    """An explainer whose search scores new texts until it is stopped."""
    explainer = counting_explainer()

    def search(problem, masker, editor):
        problem.scorer.max_calls = None
        for number in range(10**6):
            time.sleep(0.01)
            problem.scorer.prediction(str(number))

    explainer.searcher.search = search
    return explainer


@pytest.fixture
def review(serve, visit, rewriting, tmp_path):
    def opened(records, explainer=None, width=None):
        is_stored = isinstance(records, Path)
        folder = StoredRun(records if is_stored else write_run(tmp_path / "run", records))
        served = serve(explainer or rewriting(), Review(folder))
        return Reviewer(visit(served.url, width), served, folder)

    return opened
