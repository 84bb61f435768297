"""Judges of the toy language, whose every answer is known."""

import re

import numpy as np

from mice_allennlp.editors import Editor, Filling
from mice_allennlp.judges import Judge

POLARITY = {"great": 1, "fine": 1, "awful": -1, "poor": -1}
JUDGES = ["toy_reads", "toy_meaning"]


def polarities(text):
    return [POLARITY[word] for word in re.findall(r"\w+", text) if word in POLARITY]


@Judge.register("toy_reads", exist_ok=True)
class Reads(Judge):
    """Every clause must be "the NOUN was WORD", and "zzz" is no word."""

    question = "reads"

    def score(self, sentences, aim):
        clause = r"the (?:film|plot|cast) was (?!zzz)\w+"
        return [float(bool(re.fullmatch(rf"{clause}(?:, {clause})*\.", s.text))) for s in sentences]


@Judge.register("toy_meaning", exist_ok=True)
class Meaning(Judge):
    question = "meaning"

    def score(self, sentences, aim):
        return [float(_toward(s.text, aim) > _toward(s.original, aim)) for s in sentences]

    def opposes(self, clauses, aim):
        return [_toward(clause, aim) < 0 for clause in clauses]


@Judge.register("toy_reader", exist_ok=True)
class Reader(Meaning):
    def leanings(self, texts, aim):
        return [3.0 * _toward(text, aim) for text in texts]

    def can_tell(self, sentences, aim):
        return [_toward(each.text, aim) != 0 for each in sentences]


def _toward(text, aim):
    return sum(polarities(text)) * (1 if aim.toward == "positive" else -1)


@Editor.register("listed", exist_ok=True)
class Listed(Editor):
    """Suggests the same words everywhere."""

    def __init__(self, words: list):
        self.words = words

    def sample(self, example, mask, label, count, rng):
        return [Filling((word,) * len(mask), 0.0) for word in self.words]


def biased(texts):
    """It counts the polar words, and wrongly holds "monday", "zzz" and "stupid" against a text."""
    odds = np.array(
        [
            sum(polarities(text)) - 0.25 - 9 * len(re.findall("monday|zzz|stupid", text))
            for text in texts
        ]
    )
    positive = 1 / (1 + np.exp(-odds))
    return np.stack([1 - positive, positive], 1)
