"""The default search, with an editor whose every rewrite is known."""

import pytest

from mice_allennlp import Explainer, MiceError
from mice_allennlp.editors import Editor
from tests.judges.toy_judges import JUDGES, biased

TURNED = {"great": "awful", "fine": "poor", "awful": "great", "poor": "fine"}


def turned(sentence):
    for old in [word for word in TURNED if word in sentence]:
        sentence = sentence.replace(old, TURNED[old].upper())
    return sentence.lower()


@Editor.register("scripted", exist_ok=True)
class Scripted(Editor):
    """For a sentence in `script`, its next reply there. Others get the opposite adjectives."""

    rewrites = True

    def __init__(self, script: list = ()):
        self.script, self.requests = {old: [*new] for old, *new in script}, []

    def rewrite(self, request):
        self.requests.append(request)
        sentence = request.span.of(request.example.text)
        replies = self.script.get(sentence)
        return replies.pop(0) if replies else turned(sentence)


def load(*script, predictor=biased, **settings):
    overrides = {
        "editor": {"type": "scripted", "script": list(script)},
        "judges": JUDGES,
        "language_model": None,
        "fallback_editor": None,
        **settings,
    }
    return Explainer.load(predictor, labels=["negative", "positive"], overrides=overrides)


def test_the_fewest_sentences_are_rewritten_each_as_a_whole():
    text = "the cast was old. the film was great, the plot was fine. the cast was great."
    found = load(["the cast was great.", "the cast was long.", "the cast was long."]).explain(text)
    # From 2.75 in log-odds, the middle sentence gives 4, and the last one only 1.
    assert found.edited == text.replace("great, the plot was fine", "awful, the plot was poor")
    assert (found.verdict, found.irreducible, found.reader_label) == ("meaningful", True, None)


def test_a_sentence_that_still_contradicts_itself_is_sent_back():
    half = "the film was awful, the plot was fine."
    text = "the film was great, the plot was fine."
    explainer = load([text, half], judges=["toy_reads", "toy_reader"])
    assert explainer.explain(text).edited == "the film was awful, the plot was poor."
    # With nothing better, it is returned, but not as meaningful.
    found = load([text, half, half, half], judges=["toy_reads", "toy_reader"]).explain(text)
    assert (found.edited, found.verdict) == (half, "readable")


@pytest.mark.parametrize(
    "first", ["the film was great.", "the film was zzz.", "the film was fine."]
)
def test_a_rewrite_that_moves_nothing_or_reads_badly_gets_another_try(first):
    explainer = load(["the film was great.", first])
    assert explainer.explain("the film was great.").edited == "the film was awful."
    assert "great" in explainer.editor.requests[1].cues


def test_tidying_is_undone():
    text = "the  film was great , it's definately  “mine”"
    written = 'The film was awful, it’s definitely "mine".'
    found = load([text, written], judges=[]).explain(text)
    assert found.edited == text.replace("great", "awful")


def test_restyling_is_undone_and_what_the_sentence_needs_is_not():
    text = "the film was great, the plot was fine, the cast was old."
    written = "the film was awful, the plot was poor, the cast was ancient."
    found = load([text, written], judges=["toy_reads", "toy_reader"]).explain(text)
    assert found.edited == "the film was awful, the plot was poor, the cast was old."


def test_half_a_rephrasing_is_not_undone():
    text, written = "the film was great to see.", "the film was awful to sit through."
    explainer = load(
        [text, written, written, written],
        predictor=lambda texts: biased([f"{each} fine" for each in texts]),
        judges=["toy_reads", "toy_reader"],
    )
    assert explainer.explain(text).edited == written


@pytest.mark.parametrize("option", [{"protect": ["plot"]}, {"only": ["great"]}])
def test_what_may_not_change_stays(option):
    explainer = load(["the plot was great.", "the cast was awful."])
    assert explainer.explain("the plot was great.", **option).edited == "the plot was awful."
    assert "plot" in " ".join(explainer.editor.requests[0].kept)


@pytest.mark.parametrize(("word", "option"), [("stupid", {}), ("poor", {"avoid": ["poor"]})])
def test_a_word_that_may_not_be_written_is_named_to_the_editor(word, option):
    explainer = load(["the film was great.", f"the film was {word}."])
    assert explainer.explain("the film was great.", **option).edited == "the film was awful."
    assert explainer.editor.requests[1].avoided == (word,)


def test_only_words_can_be_avoided():
    with pytest.raises(MiceError, match="Give words"):
        load().explain("the film was great.", avoid=3)


def test_single_words_are_changed_where_no_rewrite_flips():
    same = ["the film was great."] * 4
    extras = [{"type": "listed", "words": ["poor"]}]
    assert load(same, fallback_editor=extras[0]).explain(same[0]).edited == "the film was poor."
    assert load(same, judges=[]).explain(same[0]).status == "not_flipped"


def test_the_smallest_flip_asks_for_no_rewrite():
    explainer = load(fallback_editor={"type": "listed", "words": ["monday"]})
    found = explainer.explain("the film was great, the plot was fine.", find="any")
    assert (found.flipped, found.edit.size, explainer.editor.requests) == (True, 1, [])


def test_a_brittle_edit_is_asked_to_keep_the_meaning():
    explainer = load(["the film was long.", "the film was monday."])
    found = explainer.explain("the film was long. the cast was great.", find="brittle", only="long")
    assert (found.edited, found.verdict) == ("the film was monday. the cast was great.", "brittle")
    assert {request.toward for request in explainer.editor.requests} == {None}


REVIEW = "the film was great. the cast was old. the plot was fine. the cast was fine."


def test_a_complete_edit_goes_on_past_the_flip_and_is_read_whole():
    explainer = load(judges=["toy_reads", "toy_reader"])
    found = explainer.explain(REVIEW, find="complete")
    assert (found.edited, found.reader_label) == (turned(REVIEW), "negative")
    # The editor reads its own earlier changes.
    last = explainer.editor.requests[-1]
    assert last.reads_all_before
    assert last.example.text[: last.span.start] == turned(REVIEW)[: last.span.start]


def test_a_sentence_that_will_not_turn_round_is_taken_out_of_a_complete_edit():
    stubborn = ["the plot was fine."] * 4
    found = load(stubborn, judges=["toy_reads", "toy_reader"]).explain(REVIEW, find="complete")
    assert found.edited == "the film was awful. the cast was old. the cast was poor."
    assert found.reader_label == "negative"


def test_a_text_that_still_contradicts_itself_gets_no_readers_label():
    text = REVIEW + " the film was fine."
    explainer = load(judges=["toy_reads", "toy_reader"])
    found = explainer.explain(text, find="complete", protect={"patterns": ["the plot was fine"]})
    assert (found.flipped, found.edited.count("fine"), found.reader_label) == (True, 1, None)


def test_complete_edits_are_refused_to_an_editor_of_words(counting_explainer):
    with pytest.raises(MiceError, match="takes an instruction model"):
        counting_explainer().explain("the film was great.", find="complete")
    with pytest.raises(MiceError, match="takes an instruction model"):
        counting_explainer(find="complete")


def test_alternatives_share_no_change():
    script = ["the film was great.", "the film was awful.", "the film was poor."]
    found = load(script).explain("the film was great.", alternatives=1)
    assert {edit.text for edit in found.edits()} == set(script[1:])
