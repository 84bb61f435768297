"""A model in half precision is searched in float32, and its answers stay its own."""

import pytest
import torch
import transformers

from mice_allennlp import Explainer
from mice_allennlp.classifiers.many_rows import predictions
from tests import toys

TEXT = "the film was great. the cast was long."


@pytest.mark.parametrize(
    "dtype, screening", [(torch.float16, True), (torch.bfloat16, True), (torch.bfloat16, False)]
)
def test_the_search_runs_in_float32_and_the_record_holds_the_models_own_scores(
    bert, tmp_path, dtype, screening
):
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(bert).to(dtype)
    settings = {
        "editor.type": "toy",
        "language_model": None,
        "judges": [],
        "classifier.screening": screening,
    }
    explainer = Explainer.load(toys.save(tmp_path, tokenizer, model), overrides=settings)

    def own(text):
        logits = model(**tokenizer(text, return_tensors="pt")).logits[0]
        return pytest.approx(logits.double().softmax(-1).tolist(), rel=1e-9)

    seen = set()
    with torch.nn.modules.module.register_module_forward_hook(
        lambda layer, _, output: seen.add(output.dtype) if type(layer) is torch.nn.Linear else None
    ):
        found = explainer.explain(TEXT)
    assert seen == ({dtype, torch.float32} if screening else {dtype})
    assert found.flipped
    assert list(found.original_probs.values()) == own(TEXT)
    assert list(found.edited_probs.values()) == own(found.edited)
    (probed,) = predictions(explainer.classifier, [explainer.task.example({"text": TEXT})])
    assert list(probed.probs.values()) == own(TEXT)
