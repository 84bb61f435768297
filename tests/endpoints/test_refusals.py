"""Parameters that servers refuse, in the ways that they refuse them."""

import json

import pytest

from mice_allennlp import Explainer, MiceError
from mice_allennlp.engines.endpoint import DirectEndpoint, Endpoint, Question
from tests import toys
from tests.chat_server import classify, completion

LABELS = ["negative", "positive"]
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


NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}


@pytest.mark.parametrize(
    "refused, status, body",
    [
        ([], 400, None),
        (NO_THINKING, 400, error("Unrecognized request argument supplied: NAME")),
        (NO_THINKING, 422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "NAME"]}]}),
        (NO_THINKING, 400, error("Invalid request")),
        (["reasoning_effort"], 400, error("Invalid request")),
        (["reasoning_effort"], 400, error("'none' is not supported", "reasoning_effort")),
        (["chat_template_kwargs"], 400, error("chat_template is not supported")),
    ],
)
def test_thinking_is_turned_off_in_each_way_that_the_server_takes(server, refused, status, body):
    def answer(request):
        name = next((name for name in refused if name in request), None)
        return (status, json.dumps(body).replace("NAME", name), {}) if name else classify(request)

    server.answer = answer
    model = DirectEndpoint("mock", server.url, 16)
    server.requests.clear()
    model.ask([QUESTION], 16, scored=True)
    (request,) = server.requests
    assert form(request) == FULL and request["messages"][0]["content"] == "Choose."
    sent = {name: request[name] for name in NO_THINKING if name in request}
    assert sent == {name: value for name, value in NO_THINKING.items() if name not in refused}


def test_the_predictor_thinks_as_its_server_has_it(server, load):
    load().score(["great"])
    assert not any(NO_THINKING.keys() & request for request in server.requests)


def test_a_model_that_must_think_gets_its_tokens_from_the_first_request_on(server):
    """As OpenAI's do, it gives an error in place of a reply that is cut off."""

    def answer(request):
        if "max_tokens" in request:
            return 400, error("Use max_completion_tokens", "max_tokens"), {}
        if request["max_completion_tokens"] < 1000:
            cause = "Could not finish the message because max_tokens or model output limit was"
            return 400, error(f"{cause} reached."), {}
        return completion("yes" if "yes, no" in str(request) else "the film was awful.")

    def explained(**room):
        chat = {"path": "mock", "endpoint": server.url, **room}
        overrides = {"editor": chat, "judges": [{**chat, "type": "chat"}], "language_model": None}
        overrides["fallback_editor"] = None
        explainer = Explainer.load(toys.counting, labels=LABELS, overrides=overrides)
        return explainer.explain("the film was great.")

    server.answer = answer
    assert explained(max_tokens=4096).edited == "the film was awful."
    assert {r.get("max_tokens") or r["max_completion_tokens"] for r in server.requests} == {4096}
    with pytest.raises(MiceError, match=r"cut off while it thought.*editor\.max_tokens"):
        explained()
