"""The default search's order of proposers, what it shows first, and what it refuses."""

import numpy as np
import pytest

from mice_allennlp import Explainer
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.explaining import recipes
from mice_allennlp.judges import Judge
from mice_allennlp.searchers.proposers import take_out
from tests.searchers.test_rewrite import load

WORDS = {"type": "listed", "words": ["zzz", "poor", "old"]}


@Judge.register("toy_lenient", exist_ok=True)
class Lenient(Judge):
    """Only "zzz" and a sentence that ends in "was" read badly."""

    question = "reads"

    def score(self, sentences, aim):
        return [float("zzz" not in s.text and not s.text.endswith("was.")) for s in sentences]


@Judge.register("toy_harm", exist_ok=True)
class Harm(Judge):
    question = "harmless"

    def score(self, sentences, aim):
        return [float("awful" not in each.text) for each in sentences]


def weighing(**weights):
    def predict(texts):
        odds = np.array([sum(w * text.count(x) for x, w in weights.items()) - 1 for text in texts])
        return np.stack([1 / (1 + np.exp(odds)), 1 / (1 + np.exp(-odds))], 1)

    return predict


def test_a_word_that_does_it_spares_the_editor():
    explainer = load(fallback_editor=WORDS)
    found = explainer.explain("the film was great.")
    assert (found.edited, found.verdict) == ("the film was poor.", "meaningful")
    assert explainer.editor.requests == []


def test_the_editor_is_not_even_loaded_then():
    settings = {"editor.path": "gone.gguf", "judges": ["toy_reads", "toy_meaning"]}
    predictor, labels = weighing(great=3), ["negative", "positive"]
    explainer = Explainer.load(
        predictor, labels=labels, overrides={**settings, "fallback_editor": WORDS}
    )
    assert explainer.explain("the film was great.").verdict == "meaningful"


@pytest.mark.parametrize("tail", [" #great", " (so great)", ", so great"])
def test_a_hashtag_or_an_aside_goes_whole(tail):
    explainer = load(predictor=weighing(great=3, so=0.1), judges=["toy_lenient", "toy_meaning"])
    found = explainer.explain(f"the film was long{tail}")
    assert found.verdict == "meaningful" and explainer.editor.requests == []
    assert found.edited in ("the film was long", f"the film was long{tail.replace(' great', '')}")


def test_a_harmless_word_that_decides_goes_first_with_the_rewrite_after_it():
    text, rewrite = "the monday film was long.", "the monday film was awful."
    predictor = weighing(monday=2, awful=-3)
    explainer = load(
        [text, rewrite, rewrite], predictor=predictor, judges=["toy_lenient", "toy_meaning"]
    )
    found = explainer.explain(text)
    assert (found.edited, found.verdict) == ("the film was long.", "brittle")
    assert [(x["edited"], x["verdict"]) for x in found.alternatives] == [(rewrite, "meaningful")]
    # One who asks for a meaningful edit gets it.
    assert explainer.explain(text, find="meaningful").edited == rewrite


def test_a_word_that_merely_tips_the_model_does_not_go_first():
    tipping = {"type": "listed", "words": ["monday"]}
    found = load(fallback_editor=tipping).explain("the film was great, the plot was fine.")
    assert (found.verdict, found.alternatives) == ("meaningful", [])


def test_where_the_model_is_wrong_a_small_flip_goes_first():
    text = "the film was long, the plot was old, the cast was new, the plot was short."
    rewrite = text.replace("long", "awful").replace("old", "poor").replace("new", "poor")
    predictor = weighing(film=3, poor=-1.5, monday=-3)
    words = {"type": "listed", "words": ["monday"]}
    for gold, verdict in (("negative", "brittle"), ("positive", "meaningful")):
        explainer = load([text, rewrite], predictor=predictor, fallback_editor=words)
        assert explainer.explain({"text": text, "label": gold}).verdict == verdict


def test_a_small_gap_goes_first_unless_the_rest_speaks_for_the_old_label():
    explainer = load(judges=["toy_meaning"])
    explainer.explain("the film was great, the plot was old, the cast was old.")
    explainer.explain("the film was great, the plot was old, the cast was fine.")
    small, whole = explainer.editor.requests
    assert "great" in small.gap.of(small.example.text) and small.gap.end == 18
    assert whole.gap is None


def test_what_the_model_ignored_is_named():
    text = "the film was great. the cast was old. the plot was fine."
    found = load(predictor=weighing(great=3)).explain(text)
    assert found.unchanged == ["the plot was fine."]
    assert "ignores" in str(found) and str(found).endswith("“the plot was fine.”")


@pytest.mark.parametrize("find", [None, "any", "complete"])
def test_an_edit_that_harms_is_refused_and_a_row_that_needs_one_says_so(find):
    settings = {
        "predictor": weighing(the=3, awful=-9),
        "judges": ["toy_reads", "toy_meaning", "toy_harm"],
    }
    explainer = load(**settings, fallback_editor={"type": "listed", "words": ["awful"]})
    options = {"find": find, "only": ["great"]}
    refused = explainer.explain("the film was great.", **options)
    assert (refused.flipped, refused.reason) == (False, "offensive")
    assert refused.changes == []
    assert explainer.explain("the film was great.", **options, allow_offensive=True).flipped


def test_a_new_find_is_one_entry_in_the_table(monkeypatch):
    shorter = recipes.Recipe("shorter", "readable", (take_out,))
    monkeypatch.setitem(recipes.RECIPES, "shorter", shorter)
    explainer = load(predictor=weighing(monday=2), judges=["toy_lenient"])
    found = explainer.explain("the monday film was long.", find="shorter")
    assert (found.edited, found.find) == ("the film was long.", "shorter")


@pytest.mark.parametrize(
    "settings",
    [
        {"searcher": "greedy"},
        {"editor": {"type": "listed", "words": ["awful"]}, "searcher": "rewrite"},
    ],
)
def test_any_editor_serves_any_searcher(settings):
    found = load(**settings, judges=[]).explain("the film was great.", only=["great"])
    assert found.edited == "the film was awful."


def test_a_sentence_that_is_taken_out_is_judged_by_itself():
    found = load(predictor=weighing(great=3)).explain("a zzz day. so great.")
    assert (found.edited, found.verdict) == ("a zzz day.", "meaningful")


def test_no_word_is_swapped_in_twice():
    words = {"type": "listed", "words": ["poor", "awful"]}
    explainer = load(predictor=weighing(great=3, fine=3), fallback_editor=words)
    found = explainer.explain("the film was great, the plot was fine.", only=["great", "fine"])
    assert {change["new"] for change in found.changes} == {"poor", "awful"}


@pytest.mark.parametrize(("filler", "asks"), [("", True), (" the cast was old." * 8, False)])
def test_only_a_long_text_gets_two_swaps_in_a_sentence_before_the_editor_is_asked(filler, asks):
    words = {"type": "listed", "words": ["poor", "awful"]}
    judges = ["toy_reads"]
    explainer = load(predictor=weighing(great=3, fine=3), fallback_editor=words, judges=judges)
    text = f"the film was great, the plot was fine.{filler}"
    assert explainer.explain(text, only=["great", "fine"]).flipped
    assert bool(explainer.editor.requests) == asks


def test_a_quick_flip_is_shown_before_the_editor_is_asked():
    explainer = load(predictor=weighing(great=3, fine=3), fallback_editor=WORDS)
    steps = []
    watch = Watch(on_step=lambda step: steps.append((step.flips, len(explainer.editor.requests))))
    found = explainer.explain("the film was great, the plot was fine.", watch=watch)
    assert (True, 0) in steps and explainer.editor.requests
    assert found.edited == "the film was awful, the plot was poor."


def test_among_many_labels_the_subject_is_changed_and_no_word_swapped():
    def predict(texts):
        return np.pad(weighing(great=3)(texts), ((0, 0), (0, 7)))

    labels = ["negative", "positive", *(f"subject {letter}" for letter in "abcdefg")]
    settings = {"editor.type": "scripted", "judges": ["toy_reads", "toy_meaning"]}
    explainer = Explainer.load(
        predict, labels=labels, overrides={**settings, "fallback_editor": WORDS}
    )
    text = "the film was great."
    assert explainer.explain(text).edited == "the film was awful."
    assert explainer.editor.requests[0].changes_subject
