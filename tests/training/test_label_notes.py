"""What Stage 1 says of labels, with an editor and a judge whose every answer is known."""

import numpy as np
import pytest

from mice_allennlp.classifiers.function import CallableClassifier
from mice_allennlp.tasks import Example
from mice_allennlp.training.label_notes import label_notes

SPAM = ["Win a prize now.", "Call 555 0100 123 to win.", "Write to ann@example.com and win."]
HAM = ["See you at home.", "Buy milk for home.", "I am home soon."]


def notes(names, descriptions, known=("spam", "scam")):
    """The judge finds the `known` meanings in whatever has "win", and no other in anything."""
    labels = ("ham", "spam")

    def predict(texts):
        return np.array([[0.1, 0.9] if "win" in x.lower() else [0.9, 0.1] for x in texts])

    return label_notes(
        CallableClassifier(predict, labels=list(labels)),
        [Example({"text": text}, "text", "text", labels) for text in SPAM + HAM],
        names,
        (),
        lambda name, note: descriptions["win" in note.words],
        lambda text, meaning: meaning in known and "win" in text.lower(),
    )


@pytest.mark.parametrize(
    ("names", "known", "expected"),
    [
        ({"ham": "ham", "spam": "spam"}, ("spam", "scam"), ["not spam", None]),
        ({"ham": "ham", "spam": "spm"}, ("scam",), ["not scam", "scam"]),
        ({}, ("scam",), ["not scam", "scam"]),
        ({}, (), [None, None]),
    ],
)
def test_a_description_must_fit_the_rows_and_beat_the_name(names, known, expected):
    found = notes(names, ["shopping list", "scam"], known)
    assert [note.description for note in found.values()] == expected


def test_examples_speak_for_their_label_and_name_nobody():
    found = notes({"ham": "ham", "spam": "spam"}, ["shopping list", "scam"])
    assert (found["spam"].examples, found["ham"].examples) == (("Win a prize now.",), ())
