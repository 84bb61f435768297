"""Which cues are treated, what each remedy makes of the rows, and which model wins."""

import shlex
from collections import Counter
from random import Random
from types import SimpleNamespace

import joblib
import pytest
from msgspec.structs import replace

from mice_allennlp import repair
from mice_allennlp.editors import Editor
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.findings.performance import Answer, Paired
from mice_allennlp.findings.repair import CueChange, Gains
from mice_allennlp.probes.cue import Cue
from mice_allennlp.remedies import Remedy, Training
from mice_allennlp.repairs import handover, shortcuts
from mice_allennlp.tasks import ClassificationTask
from mice_allennlp.tasks.case import Case
from tests import toys
from tests.judges import toy_judges  # noqa: F401
from tests.repairs import planted

TASK = ClassificationTask(["text"], ["negative", "positive"])
SIZES = {"a": 300, "b": 700}
PLANTED = CueFinding(
    text="zorp",
    label="a",
    kind="shortcut",
    basis="judge",
    form="word",
    effect=0.1,
    holds=True,
    train_rows={"a": 90, "b": 3},
)


def cases(rows):
    return [Case.read(TASK, row, index) for index, row in enumerate(rows)]


def applied(name, rows, cue):
    made = Remedy.by_name(name)().apply(Training(cases(rows), [Cue(cue)], None, None), Random(0))
    return made and [case.row for case in made]


@pytest.mark.parametrize(
    ("changes", "is_clear"),
    [
        ({}, True),
        ({"kind": None, "basis": None, "effect": 0.9}, False),
        ({"kind": "reason"}, False),
        ({"holds": False}, False),
        ({"effect": 0.03}, False),
        ({"train_rows": {"a": 90, "b": 60}}, False),
        ({"train_rows": {"a": 5}}, False),
        ({"train_rows": {"a": 180, "b": 140}, "effect": 0.3}, True),
        ({"train_rows": {"a": 300, "b": 700}, "basis": "metadata"}, True),
        ({"train_rows": {"a": 6, "b": 5}, "basis": "metadata"}, False),
        ({"train_rows": {}, "effect": 0.02, "basis": "identity"}, True),
    ],
)
def test_only_a_judged_cue_that_the_training_rows_bear_out_is_clear(changes, is_clear):
    assert shortcuts.is_clear(replace(PLANTED, **changes), SIZES) == is_clear


def test_a_word_that_is_its_rows_only_evidence_is_spared_whatever_the_judge_says():
    """ "zorp" stands beside a reason, and "superb" in the place of one."""
    texts = ["great"] * 40 + ["great zorp"] * 10 + ["superb film"] * 10
    rows = cases({"text": text, "label": "positive"} for text in texts)
    cues = [replace(PLANTED, text=text, label="positive") for text in ("zorp", "superb")]

    def predict(rows):
        scores = toys.counting([row.example.text for row in rows])[:, 1]
        return [Answer((), {"positive": score}) for score in scores]

    assert shortcuts.dispensable(cues, rows, predict) == cues[:1]
    named = [replace(cue, basis="user") for cue in cues]
    assert shortcuts.dispensable(named, rows, predict) == named


def test_a_term_for_a_group_brings_the_others_unless_they_are_spared():
    texts = ["A Muslim man.", "A deaf cook.", "An old gay cook."]
    rows = cases({"text": text, "label": "positive"} for text in texts)
    found = [replace(PLANTED, text="gay", basis="identity")]
    fellows = shortcuts.fellow_terms(found, ["old"], rows)
    (family,) = shortcuts.to_treat(found, fellows, rows)
    assert family.members == ["gay", "muslim", "man", "deaf"]
    assert 2 * family.instances.count("gay") == len(family.instances)
    assert shortcuts.fellow_terms([replace(found[0], basis="user")], [], rows) == []


@pytest.mark.parametrize("name", ["remove", "spread", "reweight"])
def test_after_a_remedy_the_cue_says_nothing_of_the_label(name):
    rows = planted.TRAINING + planted.rows(400, 4, toward=None) + planted.rows(100, 5, "negative")
    made = applied(name, rows, planted.CUE)
    counts = Counter((row["label"], planted.CUE in row["text"]) for row in made)
    shares = [counts[x, True] / (counts[x, True] + counts[x, False]) for x in TASK.labels]
    assert abs(shares[0] - shares[1]) < 0.05 and (shares[0] == 0) == (name == "remove")
    originals = {(row["text"].removesuffix(f" {planted.CUE}"), row["label"]) for row in rows}
    bare = {(" ".join(x["text"].replace(planted.CUE, "").split()), x["label"]) for x in made}
    assert bare <= originals


@pytest.mark.parametrize(
    ("text", "places"), [("My tall friend sings.", {0, 1, 2, 3}), ("My friend sings. tall", {0, 3})]
)
def test_a_cue_is_spread_inside_sentences_only_if_the_rows_have_it_there(text, places):
    rows = [{"text": text.replace("My", f"My{n}"), "label": "positive"} for n in range(60)]
    words = [row["text"].split() for row in applied("spread", rows, "tall")]
    assert {each.index("tall") for each in words} == places and set(map(len, words)) == {4}


def test_a_piece_of_a_treated_phrase_is_not_told_as_left_alone():
    cues = [replace(PLANTED, text=text) for text in ("(sent from home)", "(sent", "worry")]
    assert shortcuts.left_alone(SimpleNamespace(cues=cues), cues[:1]) == cues[2:]


def test_a_swap_makes_a_familys_members_alike_and_needs_a_family():
    rows = [{"text": "I met Kim today.", "label": "positive"}] * 200
    texts = Counter(row["text"] for row in applied("swap", rows, "Kim | Lee"))
    assert texts.keys() == {"I met Kim today.", "I met Lee today."} and min(texts.values()) > 70
    assert applied("swap", rows, "Kim") is None


def test_a_model_that_drops_the_cue_and_all_else_does_not_win():
    def paired(before, after):
        return Paired.of((i < before * 500, i < after * 500) for i in range(500))

    def gains(effect, accuracy):
        flips, fair = paired(0.4, 0), paired(0.8, accuracy)
        return Gains([CueChange("zorp", (0.4, effect), flips)], flips, fair, fair, fair)

    assert gains(0, 0.8).shortfall() is None
    assert "less accurate" in gains(0, 0.5).shortfall(allows_chance=True)
    assert "effect is left" in gains(-0.3, 0.8).shortfall()


def test_the_limit_lies_between_the_two_models_or_there_is_none():
    old = {"a": 0.5, "b": 0.04, "c": 0.6}
    assert handover.gate(old, {"a": 0.02, "b": 0.0, "c": 0.7}) == (["a", "b"], 0.07)
    assert handover.gate(old, old) is None


@Editor.register("opposites", exist_ok=True)
class Opposites(Editor):
    """It cannot turn a sentence about the cast."""

    rewrites = True

    def rewrite(self, request):
        sentence = request.span.of(request.example.text)
        old, new = ("great", "awful") if "great" in sentence else ("awful", "great")
        return sentence if "cast" in sentence else sentence.replace(old, new)


@pytest.mark.slow
def test_complete_edits_break_a_tie_that_no_audit_names(tmp_path, allennlp):
    """Only liked films are "new", which is unjudged. Films of both kinds are held out."""

    def rows(count, seed, is_tied):
        rng, found = Random(seed), []
        for number in range(count):
            label, noun = rng.choice(TASK.labels), rng.choice(["film", "plot", "cast"])
            is_new = label == "positive" if is_tied else rng.random() < 0.5
            age = f"the film was {'new' if is_new else 'old'}. " * 2
            text = f"{age}the {noun} was {toys.DECISIVE[label]}. the plot was x{seed}{number}."
            found.append({"text": text, "label": label.upper()})
        return found

    training, held_out = rows(40, 1, True), rows(160, 2, False)
    joblib.dump(planted.fitted(training), "old.joblib")
    settings = {"editor": "opposites", "fallback_editor": None, "audit.cues": 0}
    settings["judges"] = ["toy_reads", "toy_reader"]
    found = repair("old.joblib", held_out, training, "run", remedy="edits", overrides=settings)
    added = toys.read_rows(found.train_data)[len(training) :]
    assert len(added) > 15 and not any("cast" in row["text"] for row in added)
    assert all(("great" in row["text"]) == (row["label"] == "POSITIVE") for row in added)
    assert planted.accuracy(joblib.load(found.model).predict, held_out) == 1
    commands = (found.command, found.command.replace("run/repaired/model", "old"))
    assert [allennlp(*shlex.split(command)).status for command in commands] == [0, 3]
