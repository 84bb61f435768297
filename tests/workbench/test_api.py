import json

import pytest

from mice_allennlp import Explanation, MiceError
from mice_allennlp.config.resuming.stored_settings import settings_to_serve
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.workbench import guard
from mice_allennlp.workbench.model_thread import MOST_WAITING
from mice_allennlp.workbench.review import Review
from tests import toys
from tests.reports.records import flip, write_run

TEXT = "the film was great. the cast was long."
ROW = {"row": {"text": TEXT}}


def test_explain_returns_the_record_that_python_does(serve, counting_explainer):
    explainer = counting_explainer()
    served = serve(explainer)
    status, record = served.ask("/api/explain", {**ROW, "only": ["long"]})
    assert status == 200 and record.keys() == vars(Explanation()).keys()
    assert record["edited"] == explainer.explain(TEXT, only="long").edited
    scores = served.ask("/api/score", ROW)[1]
    assert [*scores["probabilities"].values()] == pytest.approx(toys.counting([TEXT])[0])
    words = served.ask("/api/words", ROW)[1]["words"]
    assert [TEXT[w["start"] : w["end"]] for w in words if w["importance"] > 0.1] == ["great"]


def test_a_bad_request_is_refused_with_its_cause(serve, counting_explainer):
    served = serve(counting_explainer())
    for body, status, cause in [
        ({**ROW, "editor": "a/folder"}, 400, 'no option "editor"'),
        ({**ROW, "max_calls": "9"}, 400, "Give int"),
        ({**ROW, "alternatives": 99}, 400, "the limit is 10"),
        ({**ROW, "contrast_label": "x"}, 400, "unknown label"),
        ({"row": {"body": "x"}}, 400, "no text to edit"),
        ({}, 400, "has no row"),
        ("[" * 100_000, 400, "not a JSON object"),
        ({"row": "x" * 1_000_001}, 413, "1,000,000 bytes"),
    ]:
        found, answer = served.ask("/api/explain", body)
        assert found == status and cause in answer["error"]


def test_another_sites_page_cannot_use_the_server(serve, counting_explainer):
    served = serve(counting_explainer())
    assert served.ask("/api/score", ROW, Origin=served.url.partition("/#")[0])[0] == 200
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Host": "other.example"},
    ):
        assert served.ask("/api/score", ROW, **headers)[0] == 403
    assert not any(map(guard.is_loopback, ["0.0.0.0", "::", "", "localhost.example"]))


def test_on_loopback_too_nothing_is_read_or_decided_without_the_printed_token(
    serve, counting_explainer, tmp_path, monkeypatch
):
    monkeypatch.delenv("MICE_TOKEN", raising=False)
    review = Review(StoredRun(write_run(tmp_path, [flip("good", "bad", field="text")])))
    served, other = (serve(counting_explainer(), review) for _ in range(2))
    calls = [
        *[(f"/api/{name}", None) for name in ("model", "status", "edits", "edits/0")],
        *[(f"/api/{name}", ROW) for name in ("score", "words", "explain")],
        *[(f"/api/edits/0/{name}", {"text": "awful"}) for name in ("correction", "another")],
        ("/api/search", {"words": "bad"}),
        ("/api/export", {"format": ".json"}),
        ("/api/edits/0", {"decision": "rejected"}),
    ]
    for header in (None, "Bearer ", "Bearer é", f"Bearer {other.token}"):
        assert {served.ask(*call, Authorization=header)[0] for call in calls} == {401}
    assert not (tmp_path / "decisions.jsonl").exists() and len(served.token) >= 32
    assert {served.ask(*call)[0] for call in calls} == {200}


def test_a_script_sets_the_token(serve, counting_explainer, monkeypatch):
    monkeypatch.setenv("MICE_TOKEN", "a+b&c#d")
    served = serve(counting_explainer())
    assert served.token == "a+b&c#d"
    assert served.ask("/api/model", Authorization="Bearer a+b&c#d")[0] == 200
    monkeypatch.setenv("MICE_TOKEN", "two words")
    with pytest.raises(MiceError, match="MICE_TOKEN holds a space"):
        serve(counting_explainer())


def test_scores_overtake_a_search_the_queue_is_bounded_and_leaving_stops_the_work(serve, endless):
    served = serve(endless)
    connections = [served.send("/api/explain", ROW)]
    served.wait_until(searching=True)
    connections += [served.send("/api/explain", ROW) for _ in range(MOST_WAITING)]
    served.wait_until(waiting=MOST_WAITING)
    assert served.ask("/api/explain", ROW)[0] == 503
    assert served.ask("/api/score", ROW)[1]["label"] == "positive"
    for connection in connections:
        connection.close()
    served.wait_until(searching=False, waiting=0)


def test_the_server_starts_and_scores_with_no_editor_loaded(serve, rewriting):
    explainer = rewriting()
    explainer.models = explainer.models._replace(editor=lambda: pytest.fail("it was loaded"))
    served = serve(explainer)
    assert "complete" in served.ask("/api/model")[1]["finds"]
    assert served.ask("/api/score", ROW)[0] == 200


def test_a_search_has_a_time_limit(serve, endless):
    endless.row_timeout = 0.1
    error = serve(endless).ask("/api/explain", ROW)[1]["error"]
    assert "more than 0.1 seconds. Start mice-serve with a larger --row-timeout" in error


def test_decisions_survive_a_kill_and_leave_the_edits_alone(serve, counting_explainer, tmp_path):
    folder = StoredRun(write_run(tmp_path, [flip("good", "bad"), flip("fine", "poor")]))
    before, served = folder.edits.path.read_bytes(), serve(counting_explainer(), Review(folder))
    served.ask("/api/edits/0", {"decision": "accepted"})
    with (tmp_path / "decisions.jsonl").open("a") as file:
        file.write('{"index": 1, "contr')
    served.ask("/api/edits/0", {"label": "negative"})
    assert "Use one of" in served.ask("/api/edits/1", {"label": "other"})[1]["error"]
    assert [folder.decisions().on(r)[:2] for r in folder.edits] == [
        ("accepted", "negative"),
        (None, None),
    ]
    assert folder.edits.path.read_bytes() == before
    assert not any(folder.decisions().on(flip("good", "another edit")))


def test_serving_a_run_takes_its_settings_but_no_endpoint_unasked(mice, data, bert):
    mice(data, "--limit", "1", "--avoid", "old", editor=None, settings={"editor.type": "toy"})
    folder, given = RunFolder("run"), {"classifier": {"path": bert}}
    assert list(settings_to_serve(folder, given).avoid) == ["old"]
    chat = {"type": "chat", "path": "mock", "endpoint": "http://127.0.0.1:1/v1"}
    config = json.dumps({**folder.stored_config(), "judges": [chat]})
    (folder.path / "config.json").write_text(config)
    with pytest.raises(MiceError, match="send your texts to http://127.0.0.1:1/v1"):
        settings_to_serve(folder, given)


@pytest.mark.parametrize(
    "original, edited, line",
    [
        ("a dull film", "a fine film", ["a ", "dull", "fine", " film"]),
        ("What a fine way", "What a way", ["What a ", "fine", "", " way"]),
        (
            "Both of the performances are excellent.",
            "Both of the performances are disappointing.",
            ["…are ", "excellent", "disappointing", "."],
        ),
        (
            "Its lines are wooden, slow and far too long",
            "Its lines are sharp",
            ["…lines are ", "wooden, slow and…", "sharp", ""],
        ),
    ],
)
def test_a_line_of_the_list_leaves_room_for_the_new_words(tmp_path, original, edited, line):
    review = Review(StoredRun(write_run(tmp_path, [flip(original, edited)])))
    assert review.listing()["edits"][0]["change"] == line


def test_two_servers_on_one_folder_see_each_others_decisions(serve, counting_explainer, tmp_path):
    folder = StoredRun(write_run(tmp_path, [flip("good", "bad")]))
    first, second = (serve(counting_explainer(), Review(folder)) for _ in range(2))
    first.ask("/api/edits/0", {"decision": "accepted"})
    undecided = dict.fromkeys(["decision", "label", "text"])
    assert second.ask("/api/edits/0", {"decision": "rejected", "seen": undecided})[0] == 409
    assert second.ask("/api/edits/0", {"label": "negative"})[1]["decision"] == "accepted"


def test_a_bad_request_about_a_run_stores_nothing(serve, counting_explainer, tmp_path):
    review = Review(StoredRun(write_run(tmp_path, [flip("good", "bad")])))
    served = serve(counting_explainer(), review)
    for path, body, cause in [
        ("edits/1", {"decision": "accepted"}, "there is no edit 1"),
        ("edits/0", {"decision": ["accepted"]}, "the decision is"),
        ("edits/0", {"text": " "}, "the corrected text is empty"),
        ("edits/0", {"text": "x" * 200_001}, "the limit is 200,000"),
        ("search", {"words": 1}, "has no words"),
        ("edits/0/correction", {"text": 1}, "has no text"),
        ("edits/0/another", {"shown": "bad"}, "shown is no list"),
        ("export", {"format": "/../x.csv"}, "the format is"),
        ("export", {"keys": 1}, "keys is no list"),
        ("export", {"other_labels": "guess"}, "other_labels is"),
    ]:
        status, answer = served.ask(f"/api/{path}", body)
        assert status == 400 and cause in answer["error"]
    assert [file.name for file in tmp_path.iterdir()] == ["edits.jsonl"]
