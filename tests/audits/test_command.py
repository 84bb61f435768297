import json
import shlex
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy.special import softmax

from mice_allennlp import audit
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.classifier import Signature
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
    assert fair.status == 0 and f"Report: {Path('run_compared/report.html')}" in fair.out
    cue = findings("run_compared")["cues"][0]
    assert (cue["text"], cue["outcome"], cue["effect"]) == ("zorp", "gone", 0)
    again = {cue["text"]: cue["command"] for cue in findings("run_compared")["cues"]}
    assert again == {text: command.replace(BIASED, FAIR) for text, command in commands.items()}
    assert '"blick"' in allennlp("mice-compare", "run", FAIR, *gate, "--cue", "blick").err


def test_a_stopped_audit_resumes_to_the_same_findings(allennlp, rows):
    command = ["mice-audit", BIASED, rows, *OPTIONS]
    shortcuts.CALLS.clear()
    allennlp(*command)
    whole, calls = findings(), len(shortcuts.CALLS)
    Path("run").rename("whole")

    shortcuts.CALLS.clear()
    shortcuts.STOP_AFTER.append(calls * 0.7)
    assert allennlp(*command).status == 130
    shortcuts.STOP_AFTER.clear()
    shortcuts.CALLS.clear()
    assert allennlp(*command).status == 0
    assert findings() == whole and len(shortcuts.CALLS) < calls * 0.4
    assert not Path("run/scores.sqlite").exists()

    shortcuts.CALLS.clear()
    assert "zorp" in allennlp(*command).out and len(shortcuts.CALLS) < 50
    assert "audit.cues" in allennlp(*command, "--cues", "3").err
    assert "audit.cues is -1" in allennlp(*command, "--cues", "-1").err
    assert [allennlp(*command, "--fail-above", limit).status for limit in ("0.2", "0.8")] == [3, 0]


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
