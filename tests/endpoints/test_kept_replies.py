"""What `replies.sqlite` keeps, and when it may answer for the server."""

import math
from itertools import count

import pytest

from mice_allennlp import Explanations
from mice_allennlp.engines.endpoint import Endpoint, Question
from mice_allennlp.store import replies
from tests import toys
from tests.chat_server import classify, completion


def records(folder="run"):
    return list(Explanations.open(folder))


def contrary(request):
    """Another model, which gives the other label."""
    is_positive = classify(request)["choices"][0]["message"]["content"] == "positive"
    return completion("negative" if is_positive else "positive")


@pytest.mark.parametrize(
    "failure",
    [
        completion(""),
        completion(None, refusal="I cannot help."),
        completion("The service is busy."),
        completion("negative", finish="error"),
        {**completion("negative"), "error": {"message": "upstream failed"}},
    ],
)
def test_a_row_that_got_no_answer_asks_again(server, run, failure):
    server.answer = lambda r: classify(r) if "short text" in str(r) else failure
    run("--limit", 1)
    assert [each.status for each in records()] == ["error"]
    server.answer = classify
    run("--limit", 1)
    assert [each.flipped for each in records()] == [True]


def test_a_reply_that_is_not_kept_is_still_counted(server, tmp_path):
    server.answer = lambda request: completion("")
    model = Endpoint("mock", server.url, replies=str(tmp_path / "replies.sqlite"))
    for _ in range(2):
        model.ask([Question("Reply.", "Ready?")], 16)
    totals = {"requests": 2, "prompt_tokens": 20, "completion_tokens": 4}
    assert replies.usage(tmp_path / "replies.sqlite") == totals


def test_a_changed_model_is_noticed_and_force_asks_it(server, run):
    run("--limit", 2)
    before = [each.original_label for each in records()]
    server.answer = contrary
    assert "its scores for the rows that are done" in run("--limit", 2).err
    assert run("--limit", 2, "--force").status == 0
    for old, record in zip(before, records(), strict=True):
        assert (record.contrast_label, record.flipped) == (old, True)


def test_a_server_whose_scores_waver_is_the_same_model(server, run):
    answers = count(1)

    def wavering(request):
        if next(answers) == 2:  # The first is the check at the start.
            return contrary(request)
        negative, positive = toys.counting([request["messages"][1]["content"]])[0]
        tops = {"neg": math.log(negative) + 0.1, "pos": math.log(positive)}
        return completion("positive" if positive > negative else "negative", tops)

    run("--limit", 1)
    before, server.answer = records(), wavering
    server.requests.clear()
    assert run("--limit", 1).status == 0 and records() == before
    assert len(server.requests) == 1 + 2 * 2


def test_force_asks_a_changed_editor(server, mice, data):
    def edited(word, *more):
        server.answer = lambda request: completion(f"the film was {word}.")
        options = ["--editor-endpoint", server.url, "--labels", "negative", "positive", *more]
        options += ["--protect", "the film was"]
        mice(data, *options, predictor="tests.toys:counting", editor="mock")
        return records()[0].edited

    toys.write_rows(data, [{"text": "the film was great."}])
    assert edited("awful") == "the film was awful."
    assert "awfully" in edited("awfully bad", "--force")


def test_a_comparison_asks_the_model_that_is_there(server, run, allennlp):
    def compared():
        options = ["--endpoint", server.url, "--labels", "negative", "positive", "-s", "compared"]
        allennlp("mice-compare", "run", "mock", *options)
        return records("compared")[0].original_label

    run("--limit", 1)
    assert compared() == records()[0].original_label
    server.answer = contrary
    assert compared() == records()[0].contrast_label
