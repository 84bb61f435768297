"""The built-in judges, and the editors that need no tuning."""

from random import Random

import pytest
import torch
import transformers

from mice_allennlp import Edit, Explainer
from mice_allennlp.editors import MaskedLmEditor
from mice_allennlp.engines.instruction_model import InstructionModel
from mice_allennlp.engines.masked_language_model import MaskedLanguageModel
from mice_allennlp.judges import Aim, InstructionJudge, MaskedLmJudge
from mice_allennlp.judges.masked_lm.rules import breaks_a_rule
from mice_allennlp.tasks import Example
from mice_allennlp.text.words import Span
from tests import toys

TEXT = "the film was great. the plot was long."


def example(text, **context):
    return Example({**context, "text": text}, "text", "text", ())


@pytest.mark.parametrize(
    "before, after, broken",
    [
        ("a fine example", "a example", True),
        ("an awful film", "an great film", True),
        ("an awful hour", "an hour", False),
        ("a great one-off", "a one-off", False),
        ("the good film", "the the film", True),
        ("very dull", "very very dull", False),
        ("9/10", "9/-0.", True),
        ("Dull, long.", "Dull,.", True),
        ("a example of wit", "a example of sloth", False),
    ],
)
def test_rules_blame_only_new_faults(before, after, broken):
    assert breaks_a_rule(Edit.between(before, after)) is broken


def test_masked_log_probabilities_are_the_models_own(masked_lm):
    tokenizer = transformers.AutoTokenizer.from_pretrained(masked_lm)
    model = transformers.AutoModelForMaskedLM.from_pretrained(masked_lm)
    ids = torch.tensor([tokenizer("the [MASK] was [MASK]. the plot was long.")["input_ids"]])
    scores = model(ids).logits[0].log_softmax(-1)
    film, great = tokenizer.convert_tokens_to_ids(["film", "great"])
    items = [("the cast", [Span(0, 3)]), (TEXT, [Span(4, 8), Span(13, 18)])]
    found = MaskedLanguageModel(masked_lm).log_probs(items)[1]
    assert found == pytest.approx([scores[1, film].item(), scores[3, great].item()], abs=1e-4)


def test_an_instruction_models_log_odds_are_its_own(t5):
    tokenizer = transformers.AutoTokenizer.from_pretrained(t5)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(t5)
    prompt, answers = (tokenizer(t, return_tensors="pt") for t in (TEXT, ["great", "awful"]))
    great, awful = (model(prompt["input_ids"], labels=a[None]).loss for a in answers["input_ids"])
    found = InstructionModel(t5).log_odds(["the cast", TEXT], "great", "awful")[1]
    assert found == pytest.approx((awful - great).item(), abs=1e-4)


def test_a_masked_model_is_an_editor_by_its_config_alone(bert, masked_lm):
    settings = {"language_model": None, "judges": [{"type": "masked_lm", "path": masked_lm}]}
    explainer = Explainer.load(bert, masked_lm, overrides=settings)
    assert isinstance(explainer.editor, MaskedLmEditor)
    (fills,) = explainer.editor.suggest(example(TEXT), [Span(4, 8)], "", 1, Random(0))
    assert fills[0].texts[0] in toys.NOUNS
    assert explainer.explain(TEXT).flipped
    assert explainer.judges["masked_lm"].model is explainer.editor.model


def test_the_real_judge_of_reading_tells_fluent_from_broken(shared):
    before = "The actors are excellent, and I would watch it again."
    afters = [before.replace("excellent", word) for word in ("wonderful", "of", "excel")]
    judge, aim = MaskedLmJudge(), Aim(example(before), "positive", "negative")
    scores = judge.score([Edit.between(before, after) for after in afters], aim)
    assert scores[0] >= judge.threshold > max(scores[1:])


@pytest.mark.parametrize(
    "labels, context, before, toward, beside",
    [
        (("positive", "negative"), {}, "On Monday it was great.", "awful", "Friday"),
        (("sports", "politics"), {}, "On Monday he won the match.", "election", "Friday"),
        (
            ("entailment", "contradiction"),
            {"premise": "On a weekday a man is walking."},
            "A man is walking.",
            "sleeping",
            "The",
        ),
    ],
)
def test_the_real_judge_of_meaning_works_from_the_labels_names(
    shared, labels, context, before, toward, beside
):
    idle = "Monday" if "Monday" in before else "A"
    afters = [before.replace(before.split()[-1], toward + "."), before.replace(idle, beside, 1)]
    judge, aim = InstructionJudge(), Aim(example(before, **context), *labels)
    scores = judge.score([Edit.between(before, after) for after in afters], aim)
    assert scores[0] >= judge.threshold > scores[1]
