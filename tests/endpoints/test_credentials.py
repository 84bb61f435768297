"""Which server gets which of the environment's secrets."""

import json
import re
from pathlib import Path

import pytest

from mice_allennlp import MiceError
from mice_allennlp.engines.endpoint import Endpoint, Question
from mice_allennlp.engines.endpoint.credentials import Credentials
from tests.chat_server import ChatServer, classify

READY = [Question("Reply.", "Ready?")]
KEY = "sk-secret-of-openai"
ENVIRONMENT = {
    "OPENAI_API_KEY": KEY,
    "OPENAI_ADMIN_KEY": "secret-admin",
    "OPENAI_ORG_ID": "secret-org",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: secret-gateway\nUser-Agent: secret-agent",
    "MY_KEY": "the-servers-own-key",
}


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("variable, key", [(None, "none"), ("MY_KEY", "the-servers-own-key")])
def test_another_server_gets_only_the_key_that_is_named(server, monkeypatch, variable, key):
    Endpoint("mock", server.url, variable).ask(READY, 16)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer secret-gateway")
    Endpoint("mock", server.url, variable).ask(READY, 16)
    assert server.keys == {f"Bearer {key}"}
    assert "secret" not in "".join(map(str, server.headers))


def test_the_server_in_the_base_url_gets_openais_variables(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
    Endpoint("mock", server.url).ask(READY, 16)
    (sent,) = server.headers
    assert (sent["Authorization"], sent["OpenAI-Organization"]) == (f"Bearer {KEY}", "secret-org")
    with ChatServer() as on_another_port:
        Endpoint("mock", on_another_port.url).ask(READY, 16)
    assert "secret" not in str(*on_another_port.headers)


@pytest.mark.parametrize(
    "url, gets_it",
    [
        ("https://api.openai.com/v1", True),
        ("https://API.openai.com:443/v1", True),
        ("https://eu.api.openai.com/v1", True),
        ("https://gateway.example/other", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com:8443/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://myapi.openai.com/v1", False),
        ("https://other.example/api.openai.com", False),
        ("https://other.example#.api.openai.com", False),
        ("https://other.example\\.api.openai.com/v1", False),
        ("http://gateway.example/v1", False),
        ("https://sub.gateway.example/v1", False),
    ],
)
def test_which_hosts_get_the_key(monkeypatch, url, gets_it):
    """No client is made, so nothing is sent."""

    class Library:
        DefaultHttpxClient = OpenAI = dict

    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
    assert (Credentials(url, None, None).client(Library)["api_key"] == KEY) == gets_it


def test_a_redirect_is_named_and_not_followed(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with ChatServer() as other:
        server.answer = lambda request: (307, {}, {"Location": f"{other.url}/chat/completions"})
        with pytest.raises(MiceError, match=f'redirects to "{other.url}"'):
            Endpoint("mock", server.url).ask(READY, 16)
    assert not other.requests


def test_the_advice_for_a_missing_key_works(server, run):
    def answer(request):
        has_key = server.headers[-1]["Authorization"] == "Bearer the-servers-own-key"
        return classify(request) if has_key else (401, {}, {})

    server.answer = answer
    advised = json.loads(re.search(r"-o '(.*)'", run().err)[1])
    assert run("--limit", 1, settings=advised).status == 0


def test_the_key_reaches_the_server_and_nothing_else(server, run, monkeypatch):
    def answer(request):
        is_probe = "short text" in request["messages"][1]["content"]
        return classify(request) if is_probe else (401, {"error": {"message": f"bad {KEY}"}}, {})

    server.answer = answer
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    outcome = run()
    assert server.keys == {f"Bearer {KEY}"} and "OPENAI_API_KEY" in outcome.out
    stored = [file.read_bytes().decode("latin-1") for file in Path("run").iterdir()]
    assert KEY not in "".join([outcome.out, outcome.err, *stored])
    outcome = run(endpoint=server.url.replace("//", f"//me:{KEY}@"))
    assert "no password" in outcome.err and KEY not in outcome.err
