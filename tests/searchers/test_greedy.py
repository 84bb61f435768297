"""The word-level search, on predictors whose smallest flip can be worked out by hand."""

import pytest

from mice_allennlp import Edit, Explainer
from mice_allennlp.classifiers import HuggingFaceClassifier
from mice_allennlp.concurrency.watch import Stopped, Watch
from mice_allennlp.editors import Editor, Filling
from mice_allennlp.maskers import GradientMasker, OcclusionMasker, RandomMasker
from mice_allennlp.searchers import GreedySearcher
from tests.searchers.problems import toward_negative, with_labels_only, with_odds

FILLER = "the plot was long. the music was loud. "


class Offering(Editor):
    """The same words for every span, the likeliest first."""

    def __init__(self, *words):
        self.words, self.asked = words, 0

    def suggest(self, example, spans, label, count, rng):
        self.asked += len(spans)
        return [[Filling((word,), -i) for i, word in enumerate(self.words)] for _ in spans]


def votes(text):
    return 2 * text.count("great") - text.count("poor") - 3 * text.count("awful") - 0.5


def solved(classifier, text, editor, masker=None, **options):
    problem = toward_negative(classifier, text, **options)
    (solution,) = GreedySearcher().solve(problem, masker or OcclusionMasker(), editor)
    return solution.attempt


def test_one_strong_word_is_preferred_to_two_of_the_editors_first_choice():
    found = solved(with_odds(votes), "great cast and great plot", Offering("old", "poor", "awful"))
    assert found.flips and found.edit.size == 1 and "awful" in found.edit.text


def test_among_words_that_flip_it_the_editors_choice_wins():
    found = solved(with_odds(votes), "the film was great", Offering("great", "poor", "awful"))
    assert found.edit.text == "the film was poor"


@pytest.mark.parametrize("classifier", [with_odds, with_labels_only])
def test_changes_that_flip_it_only_together_are_found_in_a_long_text(classifier):
    text = f"{FILLER}the cast was great. " * 3
    found = solved(classifier(votes), text, Offering("old"))
    assert found.flips and found.edit.text == text.replace("great", "old")


def test_a_bare_label_that_wants_one_word_in_one_place_gets_it():
    classifier = with_labels_only(lambda text: -1 if text.endswith("new") else 1)
    found = solved(classifier, "the music of this film was so", Offering("old", "loud", "new"))
    assert found.edit.text == "the music of this film was new"


def test_a_phrase_is_changed_where_no_single_word_will_do():
    classifier = with_odds(lambda text: -1 if text == "it is old" else 1)
    found = solved(classifier, "it is very good", Offering("old"))
    assert found.flips and found.edit.text == "it is old"


def test_the_editor_is_asked_once_beside_a_quick_predictor():
    text, editor = f"{FILLER * 4}{'great ' * 20}", Offering("old")
    found = solved(with_odds(lambda text: votes(text) / 4), text, editor)
    assert found.flips and found.edit.size == 20 and editor.asked == 8


def test_gradients_find_the_cue_with_fewer_suggestions_than_chance(bert):
    classifier, asked = HuggingFaceClassifier(bert), []
    text = f"{FILLER * 2}the cast was great."
    for masker in (GradientMasker(), RandomMasker()):
        problem, editor = toward_negative(classifier, text), Offering("old")
        (found,) = GreedySearcher(sites=1, rounds=40).solve(problem, masker, editor)
        assert found.attempt.flips or isinstance(masker, RandomMasker)
        asked.append(editor.asked)
    assert asked[0] < asked[1]


def test_it_goes_on_from_an_attempt_and_keeps_its_changes():
    problem = toward_negative(with_odds(votes), "a great cast, a great plot")
    (start,) = problem.attempt([Edit.between(problem.unedited.text, "no cast, a great plot")])
    GreedySearcher().go_on(problem, OcclusionMasker(), Offering("old"), start)
    assert [flip.edit.text for flip in problem.flips()] == ["no cast, a old plot"]


def test_a_watcher_sees_ever_better_attempts_and_can_stop_the_search():
    text, steps = "great cast, great plot, great music", []
    found = solved(with_odds(votes), text, Offering("old"), watch=Watch(on_step=steps.append))
    assert [step.edit.size for step in steps] == [1, 2, 3] and steps[-1].edit == found.edit
    assert [step.flips for step in steps] == [False, False, True]
    watch = Watch(on_step=lambda step: watch.cancel())
    with pytest.raises(Stopped):
        solved(with_odds(votes), text, Offering("old"), watch=watch)


def test_one_word_flips_distilbert_on_two_words_of_praise(shared):
    predictor = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    explainer = Explainer.load(
        predictor, overrides={"find": "any", "language_model": None, "judges": []}
    )
    found = explainer.explain("The acting was wonderful and the story was great.")
    assert found.flipped and found.edit.size == 1
