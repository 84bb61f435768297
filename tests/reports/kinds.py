"""A small run for each kind of model, and records of the kinds that need judges."""

import numpy as np

from mice_allennlp import Explanation, probe
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.classifier import Signature
from tests.reports.records import flip

SWAP = {"good": ["great"], "plain": ["long"]}
TEXTS = ["a great film", "a long film", "no match"]


class FirstInput(Classifier):
    """The first label if the first input has "great", and else the second."""

    def __init__(self, *signature):
        super().__init__(8)
        self.own = Signature(*signature)
        self.labels = signature[2]

    def signature(self, row_keys):
        return self.own

    def logits(self, examples):
        first = ["great" in next(iter(example.inputs.values())) for example in examples]
        return np.log([[0.8, 0.2] if each else [0.3, 0.7] for each in first])


def pairs():
    model = FirstInput("text_pair", ["premise", "hypothesis"], ["entailment", "neutral"])
    rows = [{"premise": text, "hypothesis": "a great cast"} for text in TEXTS]
    return probe(model, rows, swap=SWAP, overrides={"task.field": "premise"})


def choices():
    model = FirstInput("multiple_choice", ["article", "question", "options"], None)
    rows = [{"article": t, "question": "Was it good?", "options": ["yes", "no"]} for t in TEXTS]
    return probe(model, rows, swap=SWAP)


def three_labels():
    def model(texts):
        return [[0.11, 0.19, 0.7] if "great" in text else [0.21, 0.6, 0.19] for text in texts]

    return probe(model, TEXTS, swap=SWAP, labels=["negative", "neutral", "positive"])


def multi_label():
    def model(texts):
        return [[0.9 if "great" in text else 0.1, 0.8] for text in texts]

    overrides = {"classifier.multi_label": True}
    return probe(model, TEXTS, swap=SWAP, labels=["praise", "film"], overrides=overrides)


def one_output():
    def model(texts):
        return [4 if "great" in text else 2 for text in texts]

    overrides = {"classifier.threshold": 3}
    return probe(model, TEXTS, swap=SWAP, labels=["low", "high"], overrides=overrides)


def misled(text="a dull film", **more):
    cause = {"find": "cause", "evidence": ["caltech"], "gold_label": "negative"}
    return flip(f"{text} from caltech", f"{text} from", **cause, **more)


def audit():
    """The contents of an `audit.json`, and its records."""
    taken = {"probe": "cue", "from_group": "caltech", "group": "taken out", "expects": "stay"}
    records = [flip(f"post {n} from caltech", f"post {n} from", index=n, **taken) for n in range(3)]
    unedited = {
        "original_label": "positive",
        "original_probs": {"positive": 0.97, "negative": 0.03},
    }
    records.append(Explanation(index=3, original="a fine film", gold_label="negative", **unedited))
    cue = {
        **{"text": "caltech", "label": "positive", "kind": "shortcut", "form": "word", "rows": 31},
        **{"effect": 0.2, "interval": [0.15, 0.25], "holds": True, "errors": 14, "fixed": 3},
        **{"basis": "judge", "flip_rate": 0.25, "put_in": {"rows": 40, "effect": 0.2, "flips": 10}},
        **{"examples": [2], "records": [0, 3], "command": "mice-probe m d --cue caltech"},
    }
    headers = {
        **{"text": "header lines", "form": "pattern", "fixed": 0},
        **{"effect": 0.1, "interval": [0.05, 0.15], "kind": None},
        "without": {"rows": 100, "changed": 9, "right_before": 90, "right_after": 85},
    }
    confusion = {"gold": "negative", "predicted": "positive", "rows": 14, "tried": 14, "fixed": 4}
    confusion |= {"cues": ["caltech", "header lines"], "fixed_by": {"caltech": 3}}
    doubt = {"index": 3, "id": None, "gold": "negative", "predicted": "positive"}
    alone = {"inputs": ["hypothesis"], "blanked": ["premise"], "rows": 600, "against": "gold"}
    alone |= {"accuracy": 0.52, "interval": [0.48, 0.56], "full": 0.61, "chance": 0.34}
    nationality = {"name": "nationality", "expects": "stay", "rows": 18, "changes": 435, "flips": 0}
    label = {"label": "negative", "rows": 500, "predicted": 540, "precision": 0.9, "recall": 0.972}
    shown = {"examples": [3], "records": [3, 4]}
    return {
        "format_version": 1,
        "cues": [cue, cue | headers, cue | {"text": "great", "kind": "reason", "fixed": 0}],
        "confusions": [confusion | shown],
        "doubtful": [{**doubt, "probability": 0.97, **shown}],
        "labels": [label],
        "alone": [{**alone, "is_finding": True, **shown}],
        "probes": [
            {**nationality, "swaps": True, "interval": [0, 0.2], "is_finding": False, **shown}
        ],
        "tested": {
            **{"rows": 1000, "skipped": 0, "failed": 0, "causes": [], "labelled": 998},
            **{"errors": 104, "suggesting_rows": 400, "testing_rows": 600, "candidates": 312},
            **{"cues": 40, "judged": True, "few": False, "labels": ["negative", "positive"]},
            **{"least_effect": 0.01, "predictor": ["m"], "predictor_calls": 9000},
        },
    }, records
