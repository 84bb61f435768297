"""The least to take out, on predictors whose cues are known."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mice_allennlp.classifiers import Classifier
from mice_allennlp.maskers import GradientMasker, OcclusionMasker
from mice_allennlp.searchers import CauseSearcher
from mice_allennlp.searchers.cause.removal import without
from mice_allennlp.text.protection import Protection
from mice_allennlp.text.words import word_spans
from tests.searchers.problems import toward_negative, with_labels_only, with_odds

POST = "From: keith@sandman.caltech.edu\nOrganization: Caltech\n\nMy monitor shows no colours."


def by_presence(**weights):
    """Log-odds that start at -1. A word counts once, however often it stands."""
    return lambda text: sum(weights.get(w, 0) for w in set(re.findall(r"\w+", text.lower()))) - 1


def cause(classifier, text, masker=None, **options):
    problem = toward_negative(classifier, text, **options)
    return CauseSearcher().solve(problem, masker or OcclusionMasker(), None)[0]


@pytest.mark.parametrize("classifier", [with_odds, with_labels_only])
def test_a_repeated_cue_goes_everywhere_and_nothing_else_does(classifier):
    found = cause(classifier(by_presence(caltech=3, keith=0.5, monitor=-0.2)), POST)
    assert found.attempt.flips and found.irreducible
    left = "From: keith@sandman.edu\nOrganization:\n\nMy monitor shows no colours."
    assert found.attempt.edit.text == left


@pytest.mark.parametrize("classifier", [with_odds, with_labels_only])
def test_cues_that_each_suffice_all_go(classifier):
    found = cause(classifier(by_presence(caltech=3, keith=2)), POST)
    left = "From: sandman.edu\nOrganization:\n\nMy monitor shows no colours."
    assert found.attempt.flips and found.attempt.edit.text == left


def test_a_cue_that_a_later_one_makes_needless_is_put_back():
    # The first word does most alone, but the other two are enough without it.
    odds = {"a b c.": 3, "b c.": 1, "a c.": 2, "a b.": 2.5, "c.": 0.5, "b.": 0.8, ".": -2, "a.": -1}
    found = cause(with_odds(lambda text: odds.get(text, 4)), "a b c.")
    assert found.attempt.edit.text == "a." and found.irreducible


def test_a_protected_cue_stays_and_others_go_in_its_place():
    classifier = with_odds(by_presence(caltech=0.9, keith=0.3, sandman=0.3))
    assert "caltech" not in cause(classifier, POST).attempt.edit.text
    found = cause(classifier, POST, protected=Protection(["caltech"]).spans_in(POST))
    assert found.attempt.flips and found.attempt.edit.text == POST.replace("keith@sandman.", "")


def test_no_cause_is_claimed_where_the_label_rests_on_no_word():
    assert not cause(with_odds(lambda text: 2), POST).attempt.flips


def test_one_cue_among_more_words_than_calls_is_found():
    words = [f"w{number}" for number in range(1000)]
    found = cause(with_odds(by_presence(w700=2)), " ".join(words), max_calls=100)
    assert found.attempt.edit.text.split() == words[:700] + words[701:]


def test_gradients_lead_to_the_word_that_a_bag_of_embeddings_rests_on(archive):
    text = "the plot was awful. the cast was great. the music was great."
    found = cause(Classifier.by_name("archive")(archive), text, GradientMasker())
    assert found.attempt.flips and found.attempt.edit.text == text.replace(" great", "")


@pytest.mark.parametrize(
    "text, words, left",
    [
        ("at sandman.caltech.edu now", "caltech", "at sandman.edu now"),
        ("at sandman.caltech.edu now", "caltech edu", "at sandman now"),
        ("at sandman.caltech.edu now", "sandman caltech edu", "at now"),
        ("keith@caltech.edu", "caltech", "keith@edu"),
        ("A warm, funny, sad film", "funny", "A warm, sad film"),
        ("Great, it works", "great", "it works"),
        ("It was long, dull.", "dull", "It was long."),
        ('He said "great film" twice', "great", 'He said "film" twice'),
        ('He said "great film" twice', "film", 'He said "great" twice'),
        ("one\ngreat day\nend great\n", "great", "one\nday\nend\n"),
        ("a well-made film", "made", "a well film"),
        ("good,bad", ",", "good bad"),
        ("good, bad", ",", "good bad"),
    ],
)
def test_what_is_left_is_tidy(text, words, left):
    spans = [word for word in word_spans(text) if word.of(text).lower() in words.split()]
    assert without(text, spans).text == left


@settings(max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["x", "a", "b"]), max_size=8), st.data())
def test_only_the_named_words_go_and_no_two_others_run_together(words, data):
    gaps = st.sampled_from([" ", ".", ", ", "-", "@", "\n", " (", ") ", ". ", "/", ' "'])
    text = "".join(word + data.draw(gaps) for word in words)
    left = without(text, [word for word in word_spans(text) if word.of(text) == "x"]).text
    assert re.findall(r"\w+", left) == [word for word in words if word != "x"]
    assert "  " not in left
