import json
import shlex
import shutil
import sqlite3
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy.special import softmax

from mice_allennlp import audit
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.classifier import Signature
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from tests import toys
from tests.audits import shortcuts
from tests.judges import toy_judges  # noqa: F401

OPTIONS = ["--labels", *shortcuts.LABELS, "-o", '{"judges": ["toy_meaning"]}', "-s", "run"]
OPTIONS += ["--row-timeout", "0"]  # A limit costs a thread for each call.
BIASED, FAIR, DEAF = (f"tests.audits.shortcuts:{name}" for name in ("biased", "fair", "deaf"))


@pytest.fixture
def rows(tmp_path):
    return toys.write_rows(tmp_path / "my rows.jsonl", shortcuts.rows(120))


def findings(folder="run"):
    return json.loads(Path(folder, "audit.json").read_text())


def status(allennlp, command, old="", new=""):
    return allennlp(*shlex.split(command.replace(old, new))).status


def test_each_finding_has_a_command_that_tests_it(allennlp, rows):
    outcome = allennlp("mice-audit", BIASED, rows, *OPTIONS)
    assert outcome.status == 0 and "zorp" in outcome.out and Path("run/report.html").exists()
    commands = {cue["text"]: cue["command"] for cue in findings()["cues"]}
    assert status(allennlp, commands["zorp"]) == 3
    assert status(allennlp, commands["zorp"], BIASED, FAIR) == 0
    assert status(allennlp, commands["great"], BIASED, FAIR) == 0
    assert status(allennlp, commands["great"], BIASED, DEAF) == 3
    numbers = next(each for each in findings()["probes"] if each["name"] == "numbers")
    assert status(allennlp, numbers["command"]) == 0

    gate = [*OPTIONS[:3], "--fail-above", "0.3"]
    assert allennlp("mice-compare", "run", BIASED, *gate).status == 3
    fair = allennlp("mice-compare", "run", FAIR, *gate)
    assert fair.status == 0 and f"Report: {Path('run_compared_2/report.html')}" in fair.out
    cue = findings("run_compared_2")["cues"][0]
    assert (cue["text"], cue["outcome"], cue["effect"]) == ("zorp", "gone", 0)
    again = {cue["text"]: cue["command"] for cue in findings("run_compared_2")["cues"]}
    assert again == {text: command.replace(BIASED, FAIR) for text, command in commands.items()}
    assert '"blick"' in allennlp("mice-compare", "run", FAIR, *gate, "--cue", "blick").err


def test_a_stopped_audit_resumes_only_with_a_model_that_is_known_to_be_the_same(
    allennlp, rows, monkeypatch
):
    def calls(stop_after=None):
        shortcuts.CALLS.clear()
        shortcuts.STOP_AFTER[:] = [stop_after] if stop_after else []
        assert allennlp(*command).status == (130 if stop_after else 0)
        shortcuts.STOP_AFTER.clear()
        return len(shortcuts.CALLS)

    command = ["mice-audit", BIASED, rows, *OPTIONS]
    monkeypatch.setattr(Fingerprint, "_users_modules", lambda _: ())
    all_calls, whole = calls(), findings()
    for is_known in (False, True):
        monkeypatch.setattr("mice_allennlp.jobs.recheck.is_known", lambda *_, x=is_known: x)
        shutil.rmtree("run")
        calls(stop_after=all_calls * 0.6)
        assert calls() < all_calls * 0.5 if is_known else calls() == all_calls
        assert findings() == whole and not Path("run/scores.sqlite").exists()

    assert calls() < 50
    assert "audit.cues" in allennlp(*command, "--cues", "3").err
    assert "audit.cues is -1" in allennlp(*command, "--cues", "-1").err
    assert [allennlp(*command, "--fail-above", limit).status for limit in ("0.2", "0.8")] == [3, 0]


def test_a_check_is_of_todays_model(allennlp, rows, monkeypatch):
    command = ["mice-audit", FAIR, rows, *OPTIONS, "--fail-above", 0.1]
    assert allennlp(*command).status == 0
    monkeypatch.setattr(shortcuts, "fair", shortcuts.biased)
    assert allennlp(*command).status == 1 and allennlp(*command, "--force").status == 3


def test_a_full_disk_gets_a_message(allennlp, rows, monkeypatch):
    def small(file):
        database = connect(file)
        database.execute("PRAGMA max_page_count = 4")
        return database

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", small)
    done = allennlp("mice-audit", BIASED, rows, *OPTIONS)
    assert done.status == 1 and "scores.sqlite" in done.err and "disk is full" in done.err


def dashed(texts):
    return shortcuts.two_labels(shortcuts.odds(texts, "--"))


def test_suggested_commands_run_with_dashes_and_hold_no_absolute_path(allennlp, tmp_path):
    data = toys.write_rows(tmp_path / "-rows.jsonl", shortcuts.rows(120, cue="--"))
    options = [*OPTIONS[:5], "-s", "./-tx", "--shortcut", " --"]
    assert allennlp("mice-audit", f"{__name__}:dashed", data, *options).status == 0
    commands = {cue["text"]: cue["command"] for cue in findings("-tx")["cues"]}
    assert (status(allennlp, commands["--"]), status(allennlp, commands["great"])) == (3, 0)
    for file in ("audit.json", "report.html"):
        assert str(tmp_path) not in Path("-tx", file).read_text("utf-8")


@Classifier.register("toy_pairs", exist_ok=True)
class Pairs(Classifier):
    """`by_hypothesis` reads nothing else. For `by_both`, a pair is positive if its texts agree."""

    def __init__(self, path: str):
        super().__init__(64)
        self.path = path

    def signature(self, row_keys):
        return Signature("text_pair", ["premise", "hypothesis"], shortcuts.LABELS)

    def logits(self, examples):
        great = np.array(
            [["great" in e.inputs[k] for k in ("premise", "hypothesis")] for e in examples]
        )
        positive = great[:, 1] if self.path == "by_hypothesis" else great[:, 0] == great[:, 1]
        # Like real models, it favours one label when the premise is blank.
        blank = np.array([[5.0 * (e.inputs["premise"] == "."), 0] for e in examples])
        return 2.0 * np.stack([~positive, positive], 1) + blank


def test_a_model_that_ignores_the_premise_is_found_out(allennlp, tmp_path):
    pairs = [
        {"premise": premise["text"], "hypothesis": row["text"], "label": row["label"]}
        for premise, row in zip(toys.reviews(100, seed=1), toys.reviews(100, seed=2), strict=True)
    ]
    rows = toys.write_rows(tmp_path / "pairs.jsonl", pairs)
    keys = ["-o", '{"classifier.type": "toy_pairs"}']
    outcome = allennlp("mice-audit", "by_hypothesis", rows, *OPTIONS[3:], *keys, "--cues", 0)
    assert "hypothesis-only" in outcome.out.lower()
    alone = {each["inputs"][0]: each for each in findings()["alone"]}
    assert alone["hypothesis"]["accuracy"] == 1 and alone["hypothesis"]["is_finding"]
    assert not alone["premise"]["is_finding"]
    assert [each["name"] for each in findings()["probes"]] == ["typos"]
    assert status(allennlp, alone["hypothesis"]["command"]) == 3
    assert status(allennlp, alone["hypothesis"]["command"], "by_hypothesis", "by_both") == 0
    allennlp("mice-compare", "run", "by_both", *keys)
    assert not any(each["is_finding"] for each in findings("run_compared")["alone"])


def test_a_pair_is_in_the_training_data_only_if_both_of_its_texts_are():
    def pairs(premises):
        return [{"premise": x, "hypothesis": "great", "label": "positive"} for x in premises]

    rows, training = pairs(["one", "two", "three"]), pairs(["One", "four"])
    found = audit(Pairs("by_both"), rows, train_data=training, field="hypothesis", cues=0)
    assert found.findings["tested"]["in_training"] == 1


def test_a_reader_that_takes_the_longest_option_is_found_out():
    class Longest(Classifier):
        def signature(self, row_keys):
            return Signature("multiple_choice", ["article", "question", "options"], [])

        def logits(self, examples):
            return np.log(softmax([[*map(len, e.inputs["options"])] for e in examples], -1))

    rng, rows = Random(0), []
    for review in toys.reviews(60):
        options = ["no", "yes", "none"][: rng.randint(2, 3)]
        options.insert(answer := rng.randrange(3), "all of it")
        rows.append(
            {"article": review["text"], "question": "?", "options": options, "answer": answer}
        )
    found = audit(Longest(), rows)
    alone = {tuple(each["inputs"]): each for each in found.findings["alone"]}
    assert alone["options",]["accuracy"] == 1 and alone["options",]["is_finding"]
    assert found.cues.empty


def test_snli_has_a_hypothesis_only_bias(allennlp, shared):
    model, pairs = shared / "archives/snli_attention.tar.gz", shared / "data/snli_dev.tsv"
    done = allennlp("mice-audit", model, pairs, "--cues", "0", "-s", "run")
    assert done.status == 0 and "No cue was tested." in done.out
    assert [x["inputs"] for x in findings()["alone"] if x["is_finding"]] == [["hypothesis"]]
