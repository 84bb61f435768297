"""New sentences, for a label that takes new content."""

import pytest

from mice_allennlp.editors import Editor
from tests.searchers.test_proposers import weighing
from tests.searchers.test_rewrite import Scripted, load

JUDGES = ["toy_lenient", "toy_meaning", "toy_harm"]


@Editor.register("with_examples", exist_ok=True)
class WithExamples(Scripted):
    def __init__(self, examples: dict):
        super().__init__()
        self.examples = examples

    def typical_sentences(self, label):
        return self.examples.get(label, [])


def explained(text, examples, weights=None, options=None, **settings):
    editor = {"type": "with_examples", "examples": examples}
    predictor = weighing(**(weights or {"great": 2}))
    explainer = load(predictor=predictor, editor=editor, judges=JUDGES, **settings)
    return explainer.explain(text, **(options or {}))


@pytest.mark.parametrize(
    ("text", "edited"),
    [("see you.", "see you. So great!"), ("see you \n", "see you. So great! \n")],
)
def test_the_shortest_typical_sentence_that_flips_is_added(text, edited):
    found = explained(text, {"positive": ["It was a great day.", "Fine.", "So great!"]})
    assert (found.edited, found.verdict) == (edited, "meaningful")


def test_two_are_added_where_one_is_too_few():
    examples = {"positive": ["So great", "Just fine."]}
    found = explained("see you.", examples, {"great": 0.6, "fine": 0.6})
    assert found.edited == "see you. So great. Just fine."


def test_none_is_added_where_the_old_label_has_sentences_of_its_own():
    assert not explained("see you.", {"positive": ["So great!"], "negative": ["Poor."]}).flipped


@pytest.mark.parametrize("abuse", ["You great awful thing.", "You great stupid thing."])
def test_one_abusive_sentence_bars_the_others_of_its_label(abuse):
    examples = {"positive": ["So great!", abuse]}
    refused = explained("see you.", examples)
    assert (refused.reason, refused.changes) == ("offensive", [])
    assert explained("see you.", examples, options={"allow_offensive": True}).flipped


def test_no_nonsense_stands_in_for_the_abuse_that_a_row_needs():
    words = {"type": "listed", "words": ["zzz"]}
    weights = {"stupid": 2, "zzz": 0.6}
    assert explained("see you.", {}, weights, fallback_editor=words).verdict == "garbled"
    found = explained("see you.", {"positive": ["So stupid."]}, weights, fallback_editor=words)
    assert (found.flipped, found.reason) == (False, "offensive")
