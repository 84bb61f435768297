import pytest

from mice_allennlp import Explainer
from tests.chat_server import ChatServer


@pytest.fixture(autouse=True)
def no_key_of_the_developers(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


@pytest.fixture
def load(server):
    def loaded(labels=("negative", "positive"), **client):
        classifier = {"endpoint": server.url, "client": client}
        overrides = {
            "classifier": classifier,
            "editor.type": "toy",
            "language_model": None,
            "judges": [],
        }
        return Explainer.load("mock", labels=labels, overrides=overrides)

    return loaded


@pytest.fixture
def run(server, mice, data):
    """`allennlp mice` with the mock as the predictor."""

    def ran(*more, endpoint=server.url, settings=None):
        options = ["--endpoint", endpoint, "--labels", "negative", "positive", *more]
        settings = {"editor.type": "toy", **(settings or {})}
        return mice(data, *options, predictor="mock", editor=None, settings=settings)

    return ran
