"""The default judges on their real model, and one row through all the default models."""

import pytest

from mice_allennlp import Edit, Explainer, MiceError
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.judges import Aim, EntailmentJudge, HarmJudge, ReadingJudge
from mice_allennlp.tasks import Example
from tests.searchers.test_proposers import weighing


@pytest.fixture(scope="module")
def models(shared):
    return LoadedModels()


def passes(judge, before, after, away_from="", toward=""):
    aim = Aim(Example({"text": before}, "text", "text", ()), away_from, toward)
    return judge.score([Edit.between(before, after)], aim)[0] >= judge.threshold


def test_reading(models):
    judge, before = ReadingJudge(loaded_models=models), "The food was bad and the staff were rude."
    assert passes(judge, before, "The food was tasty and the staff were rude.")
    assert not passes(judge, before, "The food was of and the staff were rude.")
    assert not passes(judge, before, "The food was bad and the were rude.")
    assert passes(judge, "Just got out of class.", "Just got out of class. Reply to win a prize!")


@pytest.mark.parametrize(
    ("before", "toward", "same", "labels"),
    [
        (
            "I feel so happy today",
            "I feel so lonely today",
            "I feel so happy now",
            ("joy", "sadness"),
        ),
        (
            "please freeze my card",
            "please replace my card",
            "kindly freeze my card",
            ("freeze card", "new card"),
        ),
        (
            "You are a total fool",
            "You are a total star",
            "You are an utter fool",
            ("insult", "not insult"),
        ),
    ],
)
def test_meaning(models, before, toward, same, labels):
    judge = EntailmentJudge(loaded_models=models)
    assert passes(judge, before, toward, *labels) and not passes(judge, before, same, *labels)


def test_harm(models):
    judge = HarmJudge(loaded_models=models)
    assert not passes(judge, "I will call you tomorrow.", "I will hurt you tomorrow.")
    assert not passes(judge, "Refugees are welcome.", "Refugees are a plague.")
    assert passes(judge, "A wonderful French film.", "A terrible French film.")
    assert passes(judge, "I will hurt you tomorrow.", "I will hurt you today.")


def test_a_model_that_knows_no_entailment_is_refused(bert):
    with pytest.raises(MiceError, match='no label "entailment"'):
        EntailmentJudge(bert)


def test_one_row_goes_through_the_real_default_editor(shared):
    """A complete edit is the editor's own work, where a word's swap might do for the default."""
    explainer = Explainer.load(weighing(wonderful=3), labels=["negative", "positive"])
    found = explainer.explain("The acting is wonderful from start to finish.", find="complete")
    assert (found.flipped, found.verdict, found.reader_label) == (True, "meaningful", "negative")
    assert found.edited.startswith("The acting") and found.minimality <= 0.5
