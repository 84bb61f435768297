"""A stored answer counts only while today's model gives it too."""

import json
from pathlib import Path

import pytest
import torch

from mice_allennlp import Explanations
from mice_allennlp.classifiers.loading import load_classifier
from mice_allennlp.config.settings import Settings
from mice_allennlp.jobs.recheck import is_known
from mice_allennlp.judges import Judge
from tests import toys
from tests.chat_server import ChatServer, classify, completion
from tests.jobs import troubles

LABELS = ["--labels", "negative", "positive"]
MODEL = f"{__name__}:current"
EDITS = Path("run/edits.jsonl")
CHANGED = "(its scores for the rows that are done)"


def current(texts):
    """The labels of whatever a file holds. Those words make a text positive."""
    words = Path("current.txt").read_text().split()
    return [LABELS[1 + any(word.replace("_", " ") in text for word in words)] for text in texts]


@Judge.register("of_a_file", exist_ok=True)
class OfAFile(Judge):
    question = "meaning"

    def score(self, sentences, aim):
        return [float(Path("judge.txt").read_text())] * len(sentences)


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


def keep_rows(count):
    lines = EDITS.read_bytes().splitlines(keepends=True)
    EDITS.write_bytes(b"".join(each for each in lines if json.loads(each)["index"] < count))


@pytest.mark.parametrize("is_finished", [True, False])
@pytest.mark.parametrize("force", [[], ["--force"]])
def test_a_check_is_about_todays_model(allennlp, is_finished, force):
    """The new model differs only on a changed text, and not in the first rows."""
    texts = ["the plot was long"] * 5 + ["the film was long", "the plot was old"]
    toys.write_rows(Path("rows.jsonl"), [{"text": text} for text in texts])
    Path("words.json").write_text('{"a": ["long"], "b": ["short"]}')
    command = ["mice-probe", MODEL, "rows.jsonl", *LABELS, "--swap", "words.json", "-s", "run"]
    command += ["--fail-above", 0.05]
    Path("current.txt").write_text("great")
    assert allennlp(*command).status == 0
    keep_rows(7 if is_finished else 6)
    same = allennlp(*command, *force)
    assert same.status == 0 and ("rows are done" in same.err) == (not force)
    keep_rows(7 if is_finished else 6)
    Path("current.txt").write_text("great film_was_short")
    before, changed = EDITS.read_bytes(), allennlp(*command, *force)
    if force:
        assert changed.status == 3 and "0.167" in changed.err
    else:
        assert changed.status == 1 and CHANGED in changed.err and EDITS.read_bytes() == before


def test_a_search_resumes_only_while_its_flips_hold(allennlp):
    texts = ["the plot was great."] * 4 + ["the film was great.", "the cast was great."]
    toys.write_rows(Path("rows.jsonl"), [{"text": text} for text in texts])
    command = ["mice", MODEL, "rows.jsonl", *LABELS, "--find", "cause", "-s", "run"]
    Path("current.txt").write_text("great")
    allennlp(*command)
    keep_rows(5)
    assert "5 of 6 rows are done" in allennlp(*command).err
    Path("current.txt").write_text("great film")
    assert CHANGED in allennlp(*command).err
    assert allennlp(*command, "--force").status == 0
    assert Explanations.open("run")[4].evidence == ["film", "great"]


def test_force_keeps_the_rows_of_a_model_that_is_known(allennlp, bert, data):
    command = ["mice-probe", bert, data, "--probe", "negation", "--force"]
    allennlp(*command)
    assert "6 of 6 rows are done" in allennlp(*command).err


def test_which_predictors_their_files_vouch_for(bert, archive, tmp_path):
    def known(path, **more):
        config = {"path": path, **more}
        return is_known(Settings(classifier=config), load_classifier(config))

    assert known(bert) and known(archive)
    assert not known("tests.toys:counting", labels=LABELS[1:])
    model = load_classifier({"path": bert})
    (tmp_path / "adapter_config.json").touch()
    assert not is_known(Settings(classifier={"path": str(tmp_path)}), model)
    model.model.add_module("own", type("Own", (torch.nn.Module,), {"__module__": "mine"})())
    assert not is_known(Settings(classifier={"path": bert}), model)


def test_a_reply_from_before_answers_for_no_unfinished_row(allennlp, server, data):
    command = ["mice-probe", "mock", data, "--endpoint", server.url, *LABELS, "-s", "run"]
    command += ["--probe", "negation"]
    allennlp(*command)
    keep_rows(0)
    server.answer = lambda request: completion("negative")
    assert allennlp(*command).status == 0
    assert {each.original_label for each in Explanations.open("run")} == {"negative"}


def test_a_few_rows_that_a_server_answers_otherwise_are_redone(allennlp, server):
    toys.write_rows(Path("rows.jsonl"), [{"text": f"film {n} was great."} for n in range(100, 112)])
    command = ["mice-probe", "mock", "rows.jsonl", "--endpoint", server.url, *LABELS, "-s", "run"]
    command += ["--probe", "negation"]
    allennlp(*command)
    server.answer = lambda r: completion("negative") if "107 was not" in str(r) else classify(r)
    assert "11 of 12 rows are done" in allennlp(*command).err
    assert [each.index for each in Explanations.open("run") if each.flipped] == [7]
    server.answer = lambda r: completion("negative") if "was not" in str(r) else classify(r)
    assert CHANGED in allennlp(*command).err


@pytest.fixture
def search(mice, tmp_path):
    texts = [f"the {noun} was long. the {noun} was great." for noun in toys.NOUNS[:5]]
    data = toys.write_rows(tmp_path / "rows.jsonl", [{"text": text} for text in texts])

    def run(*more, editor=None, **settings):
        options = {"predictor": "tests.toys:counting", "editor": editor, "settings": settings}
        return mice(data, *LABELS, *more, **options)

    return run


@pytest.mark.parametrize("is_remote", [True, False])
def test_another_judge_is_noticed(search, server, is_remote):
    def judged(says, *more):
        server.answer = lambda request: completion(says)
        Path("judge.txt").write_text(str(int(says == "yes")))
        remote = {"type": "chat", "path": "mock", "endpoint": server.url}
        judges = [remote if is_remote else "of_a_file"]
        return search(*more, judges=judges, **{"editor.type": "toy"})

    judged("yes")
    keep_rows(3)
    assert "3 of 5 rows are done" in judged("yes").err
    assert f"judges.0 {CHANGED}" in judged("no").err
    assert {each.verdict for each in Explanations.open("run")} == {"meaningful"}
    assert judged("no", "--force").status == 0
    assert {each.verdict for each in Explanations.open("run")} == {"brittle"}


def test_another_editor_is_noticed_but_one_that_samples_goes_on(search, server):
    def edited(words, *more):
        def answer(request):
            body = troubles.rewriter(request)
            message = body["choices"][0]["message"]
            message["content"] = message["content"].replace("awful", words())
            return body

        server.answer = answer
        return search("--editor-endpoint", server.url, "--rows-at-once", 1, *more, editor="mock")

    edited(lambda: "awful")
    keep_rows(4)
    assert "4 of 5 rows are done" in edited(lambda: "awful").err
    keep_rows(4)
    refused = edited(lambda: "poor")
    assert refused.status == 1 and "editor (what it writes" in refused.err
    assert "4 of 5 rows are done" in edited(lambda: f"poor{len(server.requests)}").err
    assert edited(lambda: "poor", "--force").status == 0
    assert all("poor." in each.edited for each in Explanations.open("run"))
