"""Parameters that servers refuse, in the ways that they refuse them."""

import pytest

from mice_allennlp import MiceError
from mice_allennlp.engines.endpoint import Endpoint, Question
from tests.chat_server import classify

QUESTION = Question("Choose.", "great")
FULL = {"system": True, "logprobs": True, "top_logprobs": 20, "temperature": 0, "max_tokens": 16}


def form(request):
    has_system = request["messages"][0]["role"] == "system"
    return {**{name: request.get(name) for name in FULL}, "system": has_system or None}


def error(message, param=None):
    return {"error": {"message": message, "param": param}}


@pytest.mark.parametrize(
    "refused, status, body",
    [
        (["logprobs"], 403, error("You are not allowed to request logprobs from this model")),
        (["logprobs"], 403, error("Forbidden")),
        (["logprobs"], 501, error("Log probabilities are not implemented")),
        (["temperature"], 400, error("'temperature' does not support 0 with this model")),
        (["temperature"], 400, error("Invalid request")),
        (["max_tokens"], 400, error("Use max_completion_tokens in place of max_tokens")),
        (["max_tokens"], 422, {"detail": "unsupported"}),
        (["max_tokens"], 400, error("no", "max_tokens")),
        (["system"], 400, error("System role not supported")),
        (["system"], 500, error("Conversation roles must alternate user/assistant")),
        (["system"], 400, "Template error"),
        (["temperature", "system", "max_tokens"], 400, error("Invalid request")),
    ],
)
def test_only_what_is_refused_is_left_out(server, refused, status, body):
    def answer(request):
        is_refused = any(form(request)[name] is not None for name in refused)
        return (status, body, {}) if is_refused else classify(request)

    server.answer = answer
    model = Endpoint("mock", server.url, retries=0)
    (reply,) = model.ask([QUESTION], 16, scored=True)
    assert reply.text == "positive" and bool(reply.tokens) == ("logprobs" not in refused)

    server.requests.clear()
    model.ask([Question("Choose.", "awful")], 16, scored=True)
    (request,) = server.requests
    gone = [*refused, "top_logprobs"] if "logprobs" in refused else refused
    assert form(request) == FULL | dict.fromkeys(gone)
    assert request.get("max_completion_tokens") == (16 if "max_tokens" in refused else None)
    assert "\n\n".join(each["content"] for each in request["messages"]) == "Choose.\n\nawful"


def test_a_row_that_is_refused_changes_no_later_request(server):
    model = Endpoint("mock", server.url)
    model.ask([QUESTION], 16, scored=True)
    failures = [(400, error("The prompt is too long"), {})]
    server.answer = lambda request: failures.pop() if failures else classify(request)
    with pytest.raises(MiceError, match="too long"):
        model.ask([Question("Choose.", "long")], 16, scored=True)
    model.ask([Question("Choose.", "short")], 16, scored=True)
    assert [form(request) for request in server.requests] == [FULL] * 3


def test_the_error_shown_is_the_one_that_no_parameter_explains(server):
    def answer(request):
        named = "logprobs" if "logprobs" in request else "max_completion_tokens"
        return 400, error(f"Unknown field {named}" if named in request else "No such model"), {}

    server.answer = answer
    with pytest.raises(MiceError, match="No such model"):
        Endpoint("mock", server.url).ask([QUESTION], 16, scored=True)
