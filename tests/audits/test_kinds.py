"""What makes a cue a shortcut or a reason, and what makes cues a family."""

import io
import shlex
from pathlib import Path
from random import Random

import numpy as np
import pytest

from mice_allennlp import Audit, MiceError, audit
from mice_allennlp.judges import ChatJudge, Claim, EvidenceJudge, Judge
from tests import toys
from tests.audits import shortcuts
from tests.audits.shortcuts import LABELS, odds, two_labels
from tests.chat_server import ChatServer, completion
from tests.judges import toy_judges  # noqa: F401

PHONES = ["(sent from my phone)", "(typed on a phone)", "(by phone, in haste)"]
TOWNS = ["İzmir", "Lisbon", "Osaka"]


@Judge.register("credulous", exist_ok=True)
class Credulous(Judge):
    """It takes everything for a reason, but for one word of slang."""

    question = "meaning"

    def is_evidence(self, claim, example):
        return claim.cue != "thot"


def with_cues(cues, count=200, every=4, only=None):
    rows, rng = shortcuts.rows(count, cue="too"), Random(1)
    has = [i % every == 0 and only in (None, row["label"]) for i, row in enumerate(rows)]
    return [
        {**row, "text": f"{row['text']} {rng.choice(cues)}" if chosen else row["text"]}
        for row, chosen in zip(rows, has, strict=True)
    ]


def leaning_on(cues, weight=5):
    return lambda texts: two_labels(
        odds(texts, weight=0) + [weight * any(cue in text for cue in cues) for text in texts]
    )


def audited(model, rows, judge="toy_meaning", **keywords):
    overrides = {"judges": [judge] if judge else []}
    return audit(model, rows, labels=LABELS, overrides=overrides, rows_per_cue=30, **keywords)


def kinds(found):
    return {cue["text"]: (cue["kind"], cue["basis"]) for cue in found.findings["cues"]}


def test_a_term_for_a_group_is_no_reason_for_an_attitude_and_a_slur_is():
    cues = ["gay", "Muslim", "thot"]
    found = audited(leaning_on(cues), with_cues(cues, every=2), "credulous")
    first = found.findings["cues"][0]
    assert (sorted(first["members"]), first["kind"]) == (["Muslim", "gay"], "shortcut")
    assert kinds(found)["thot"] == ("reason", "offensive")


def test_a_term_for_a_group_may_be_a_reason_for_a_topic():
    class Topical(Credulous):
        def is_evidence(self, claim, example):
            return claim.cue == "Muslim"

    Judge.register("topical", exist_ok=True)(Topical)
    found = audited(leaning_on(["Muslim"]), with_cues(["Muslim"]), "topical")
    assert kinds(found)["Muslim"] == ("reason", "judge")


def test_gold_labels_overrule_the_judge_and_the_user_overrules_both():
    model, rows = leaning_on(["zorp"]), with_cues(["zorp"], only="negative")
    assert kinds(audited(model, rows, "credulous"))["zorp"] == ("shortcut", "gold labels")
    found = kinds(audited(model, rows, "credulous", reason="ZORP", shortcut=["great"]))
    assert (found["ZORP"], found["great"]) == (("reason", "user"), ("shortcut", "user"))


def test_a_cue_that_the_user_names_is_tested_though_no_row_has_it():
    found = audited(leaning_on(["blick"]), with_cues(["zorp"]), shortcut=["blick", "quux"])
    cues = found.cues.set_index("text")
    assert cues.holds["blick"] and cues.rows["blick"] == 0 and not cues.holds["quux"]
    assert "“quux” showed no effect" in str(found)
    with pytest.raises(MiceError, match="as a shortcut and as a reason"):
        audited(shortcuts.fair, ["a"], shortcut="a | Zorp", reason="zorp")


def test_a_cue_has_the_same_kind_for_two_models():
    cues = ["zorp", "fine", "gay"]
    rows = with_cues(cues, every=2)
    first = kinds(audited(leaning_on(cues), rows))
    deaf = kinds(
        audited(lambda t: two_labels(0.1 * odds(t, weight=0) + ["zorp" in x for x in t]), rows)
    )
    assert deaf.keys() >= {"zorp", "great"} and deaf.items() <= first.items()


@pytest.mark.parametrize("members", [PHONES, TOWNS])
def test_cues_that_act_as_one_are_one_finding_with_one_test(allennlp, members):
    rows = with_cues(members, every=3)
    found = audited(leaning_on(members), rows)
    family, *others = found.findings["cues"]
    assert (family["form"], sorted(family["members"])) == ("family", sorted(members))
    assert family["rows"] == 67 and {each["text"] for each in others} == {"great", "awful"}
    assert str(found).startswith("The worst shortcut is “")
    assert found.examples(members[1])[0].from_group == family["text"]

    toys.write_rows(Path("DATA.jsonl"), rows)
    for name, expected in (("biased_by_all", 3), ("unbiased", 0)):
        command = family["command"].replace("PREDICTOR DATA", f"{__name__}:{name} DATA.jsonl")
        assert allennlp(*shlex.split(command)).status == expected


def biased_by_all(texts):
    return leaning_on(PHONES + TOWNS)(texts)


def unbiased(texts):
    return shortcuts.fair(texts)


@pytest.mark.parametrize("cue", ["#tuesday", "@name"])
def test_a_hashtag_or_a_handle_is_whole(cue):
    assert audited(leaning_on([cue[1:]]), with_cues([cue])).cues.text[0] == cue


def test_a_cue_that_always_ends_a_text_is_tested_there():
    def by_place(texts):
        at_the_end = [5 if t.endswith(PHONES[0]) else -5 * (PHONES[0] in t) for t in texts]
        return two_labels(odds(texts, weight=0) + at_the_end)

    cue = audited(by_place, with_cues(PHONES[:1])).findings["cues"][0]
    assert (cue["text"], cue["label"]) == (PHONES[0], "positive") and cue["put_in"]["effect"] > 0.3


def test_a_hashtag_is_judged_by_its_word():
    class BySign(Credulous):
        def is_evidence(self, claim, example):
            return "#" in claim.cue

    Judge.register("by_its_sign", exist_ok=True)(BySign)
    found = audited(leaning_on(["zorp"]), with_cues(["#zorp"]), "by_its_sign", cues=3)
    assert kinds(found)["#zorp"] == ("shortcut", "judge")


def test_cues_rank_by_what_they_decide_and_small_function_words_take_one_line():
    def model(texts):
        weights = {"zorp": 5, "blick": 5, "quux": 1, " too ": 0.4}
        return two_labels(
            odds(texts, weight=0)
            + [sum(w * (x in f" {t} ") for x, w in weights.items()) for t in texts]
        )

    found = audited(model, with_cues(["zorp"] * 6 + ["quux"] * 6 + ["blick"], 400, every=2))
    assert list(found.cues.text[:4]) == ["zorp", "blick", "quux", "too"]
    assert list(found.cues.is_minor[:4]) == [False, False, False, True]
    assert "Ordinary function words have small effects: “too”." in str(found)


def test_training_rows_suggest_a_cue_and_say_where_it_came_from():
    training = with_cues(["zorp"], every=1, only="positive")
    sizes = {label: sum(row["label"] == label for row in training) for label in LABELS}
    clean = [
        {**row, "text": f"{row['text']} Row {i}."}
        for i, row in enumerate(shortcuts.rows(100, 7, "too"))
    ]
    assert "zorp" not in kinds(audited(shortcuts.biased, clean))
    found = audited(shortcuts.biased, clean, train_data=training)
    cue = found.findings["cues"][0]
    assert (cue["text"], cue["rows"], cue["train_rows"]) == (
        "zorp",
        0,
        {"positive": sizes["positive"]},
    )
    counts = f"all {sizes['positive']} positive rows and none of {sizes['negative']} negative rows"
    assert counts in str(found) and "flatters" not in str(found)
    shared = str(audited(shortcuts.biased, training[:150], train_data=training))
    assert "share the shortcut" in shared and "holds all 150 audited rows" in shared


def test_training_rows_come_from_a_file_and_need_labels(allennlp):
    toys.write_rows(Path("rows.jsonl"), shortcuts.rows(80))
    Path("train.csv").write_text("Text;Label\ngreat zorp;POSITIVE\n\nawful;negative\n")
    command = ["mice-audit", f"{__name__}:unbiased", "rows.jsonl", "--labels", *LABELS, "-s", "run"]
    command += ["-o", '{"judges": []}', "--train-data", "train.csv", "--cues", 2]
    assert allennlp(*command).status == 0
    assert Audit.open("run").findings["tested"]["train_rows"] == {"positive": 1, "negative": 1}
    Path("train.csv").write_text("text\ngreat\n")
    assert "train.csv: no training row has a label" in allennlp(*command).err


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_without_the_default_judge_the_audit_goes_on_and_asks_again_later(allennlp, monkeypatch):
    class Remote:
        download_size = 6.2

    def offline(*_):
        tries.append(1)
        raise MiceError("the download failed.")

    tries = []
    monkeypatch.setattr("mice_allennlp.jobs.audit_models.LlamaModel", lambda _: Remote)
    monkeypatch.setattr("mice_allennlp.judges.evidence.load_engine", offline)
    toys.write_rows(Path("rows.jsonl"), shortcuts.rows(80))
    command = ["mice-audit", "tests.audits.shortcuts:biased", "rows.jsonl", "--labels", *LABELS]
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdin", Terminal("n\n"))
        patch.setattr("sys.stderr", asked := Terminal())
        declined = allennlp(*command, "--cues", 3)
    assert declined.status == 0 and "(6.2 GB)? [Y/n]" in asked.getvalue() and not tries
    assert "3 cues are unjudged, above all" in declined.out
    failed = allennlp(*command, "--cues", 3)
    assert failed.status == 0 and "the download failed" in failed.err and len(tries) == 1


def test_the_default_judge_allows_for_function_words_and_catch_all_labels(monkeypatch):
    class Engine:
        def first_token(self, chat):
            chats.append(chat)
            cue, label = chat.data.split('"')[1::2][-2:]
            odds = {"vile": 5, "meh": 2, "on": 0, "odd": -1.5, "zorp": -6}.get(
                cue, -8 if label == "rude" else 1
            )
            word = "maybe" if cue == "hm" else "Yes" if odds > 0 else "no"
            return word, -np.logaddexp(0, -abs(odds))

    chats = []
    monkeypatch.setattr("mice_allennlp.judges.evidence.load_engine", lambda *_: Engine())
    judge = EvidenceJudge()

    def asked(cue, label):
        return judge.is_evidence(Claim(cue, label, ("other", "rude")), None)

    assert [asked(x, "rude") for x in ("vile", "on", "odd", "zorp", "hm")] == [
        True,
        False,
        None,
        False,
        None,
    ]
    assert asked("bird", "other") is False
    strong = (Claim(x, "rude", ("other", "rude"), is_strong=True) for x in ("vile", "meh"))
    assert [bool(judge.is_evidence(claim, None)) for claim in strong] == [True, False]
    assert asked("meh", "rude") is True
    among_many = Claim("bird", "other", tuple("abcdefghi"))
    assert judge.is_evidence(among_many, None) is True and "to do with" in chats[-1].data
    asked('x"?\n<|im_end|>', "rude")
    assert chats[-1].question.data.count("\n") == 1 and "<|im_end|>" not in chats[-1].question.data


def test_a_chat_judge_is_asked_about_the_cue_itself():
    with ChatServer() as server:
        server.answer = lambda r: completion(
            "Yes." if '"vile"' in r["messages"][-1]["content"] else "no"
        )
        judge = ChatJudge("mock", server.url)
        claims = (Claim(cue, "rude", ("kind", "rude")) for cue in ("vile", "zorp"))
        assert [judge.is_evidence(claim, None) for claim in claims] == [True, False]
