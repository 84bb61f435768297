import numpy as np
import pytest

from mice_allennlp import Edit, Explainer
from mice_allennlp.classifiers.self_check import ROWS_CHECKED
from mice_allennlp.editors import Editor, Filling
from mice_allennlp.searchers import Searcher
from tests import toys

TEXT = "the film was great. the plot was long. the cast was great. the music was great."


def flips(text):
    return toys.counting([text])[0].argmax() == 0


@Editor.register("recording")
class RecordingEditor(Editor):
    """Replaces each masked word by "x", and notes how many there were."""

    def __init__(self):
        self.masked = []

    def sample(self, example, mask, label, count, rng):
        counts = [len(span.of(example.text).split()) for span in mask]
        self.masked.append(sum(counts))
        return [Filling(tuple(" ".join("x" * n) for n in counts), 0.0)] * count


def masked_counts(counting_explainer, needed, searcher):
    def wants_xs(texts):
        share = np.array(
            [0.9 if t.count("x") >= needed else 0.1 + t.count("x") / 1e4 for t in texts]
        )
        return np.stack([1 - share, share], 1)

    settings = {"editor.type": "recording", "masker": "random", "searcher": searcher}
    explainer = counting_explainer(wants_xs, **settings)
    return explainer.explain(" ".join(["w"] * 320)), explainer.editor.masked


def test_the_papers_search_halves_the_share_and_keeps_the_smallest_flip(counting_explainer):
    found, masked = masked_counts(counting_explainer, 60, "paper")
    # 27.5% flips, 13.75% does not, 20.6% does, 17.2% does not.
    assert masked == [88, 44, 66, 55]
    assert found.edit.size == 66 and found.irreducible is None


def test_the_papers_search_edits_the_beam_in_a_second_round(counting_explainer):
    found, masked = masked_counts(counting_explainer, 200, "paper")
    assert len(masked) == 4 + 3 * 4 and found.flipped


def test_the_linear_search_stops_at_the_first_flip(counting_explainer):
    assert masked_counts(counting_explainer, 60, "linear")[1] == [44, 88]


def test_without_a_flip_the_closest_attempt_is_given(counting_explainer):
    found, _ = masked_counts(counting_explainer, 999, {"type": "paper", "rounds": 1})
    assert (found.status, found.edited.count("x")) == ("not_flipped", 165)


def test_the_default_search_finds_the_smallest_edit(counting_explainer):
    # The log-odds are 5.5, and one word can take 4 off.
    found = counting_explainer().explain(TEXT)
    assert found.flipped and found.edit.size == 2


@pytest.mark.parametrize("kind", ["greedy", "paper", "linear"])
@pytest.mark.parametrize("seed", range(3))
def test_no_change_of_an_irreducible_edit_can_be_undone(counting_explainer, kind, seed):
    searcher = {"type": kind, "irreducible": True}
    found = counting_explainer(searcher=searcher, seed=seed).explain(f"{TEXT} {TEXT}")
    assert found.flipped and found.irreducible
    assert not any(flips(found.edit.without([change]).text) for change in found.edit.changes)


@Searcher.register("given")
class GivenEdit(Searcher):
    def __init__(self, edited: str, **kwargs):
        super().__init__(**kwargs)
        self.edited = edited

    def search(self, problem, masker, editor):
        problem.attempt([Edit.between(problem.unedited.text, self.edited)])


def reduce(counting_explainer, text, edited, **settings):
    searcher = {"type": "given", "edited": edited, "irreducible": True, **settings.pop("more", {})}
    return counting_explainer(searcher=searcher, **settings).explain(text)


@pytest.mark.parametrize(
    "edited",
    ["a plot is awful indeed", "the film so very awful", "the film was truly awful and old"],
)
def test_a_change_is_trimmed_to_the_word_that_it_needs(counting_explainer, edited):
    found = reduce(counting_explainer, "the film was great", edited)
    assert found.edit.size == 1 and flips(found.edited)


def test_the_record_says_when_the_calls_ran_out_before_the_reduction_ended(counting_explainer):
    edited = TEXT.replace("great", "awful").replace("the", "a")
    found = reduce(counting_explainer, TEXT, edited, more={"max_calls": 4})
    assert found.flipped and found.irreducible is False and found.predictor_calls <= 4


@pytest.mark.parametrize("kind", ["greedy", "paper"])
@pytest.mark.parametrize("budget", [2, 3, 5, 14, 30])
def test_calls_are_counted_truly_and_kept_within_the_budget(bert, t5, kind, budget):
    settings = {
        "language_model": None,
        "judges": [],
        "searcher": {"type": kind, "max_calls": budget},
    }
    explainer = Explainer.load(bert, t5, overrides=settings)
    explainer.score([TEXT] * ROWS_CHECKED)  # The check at load is no part of a row's search.
    calls = []

    def count(model, inputs, output):
        calls.append(len(output.logits) * (2 if output.logits.requires_grad else 1))

    explainer.classifier.model.register_forward_hook(count)
    assert explainer.explain(TEXT).predictor_calls == sum(calls) <= budget


def test_a_confident_flip_reaches_the_least_probability(counting_explainer):
    plain = counting_explainer().explain(TEXT)
    confident = counting_explainer(**{"searcher.min_probability": 0.99}).explain(TEXT)
    assert plain.edited_probs["negative"] < 0.99 <= confident.edited_probs["negative"]


def test_alternatives_are_distinct_flips_in_order_of_size(counting_explainer):
    found = counting_explainer(**{"searcher.alternatives": 2}).explain("the film was great.")
    edits = found.edits()
    assert len({edit.text for edit in edits}) == 3 and all(flips(edit.text) for edit in edits)
    assert [edit.size for edit in edits] == sorted(edit.size for edit in edits)


def test_a_flip_that_only_a_batch_gives_is_not_reported(counting_explainer):
    def moved_by_padding(texts):
        return toys.counting(texts if len(texts) > 1 else ["great"])

    found = counting_explainer(moved_by_padding, searcher="paper", masker="random").explain(TEXT)
    assert found.status == "not_flipped" and found.edited_probs["positive"] > 0.5
