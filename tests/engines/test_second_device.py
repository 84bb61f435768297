"""No tensor is left on the CPU when the models are on a GPU."""

import pytest
import torch
from allennlp.data import Batch, Vocabulary
from allennlp.models.archival import load_archive
from allennlp.nn.util import move_to_device
from allennlp.predictors import Predictor

from mice_allennlp import Explainer
from mice_allennlp.training import EditorModel, InfillingReader
from tests import toys
from tests.engines.second_device import GPU, SecondDevice

TEXTS = [row["text"] for row in toys.reviews(2, seed=5)]


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr("mice_allennlp.engines.devices.gpu_count", lambda: 1)
    with SecondDevice() as device:
        yield device
    assert device.operations > 0


def test_the_stand_in_refuses_what_cuda_does(gpu):
    there = torch.ones(2).to(GPU) * 2
    assert there.device == GPU and there.cpu().numpy().tolist() == [2, 2]
    with pytest.raises(RuntimeError, match="left on the CPU"):
        there + torch.ones(2)
    with pytest.raises(TypeError, match="numpy"):
        there.numpy()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"find": "any", "masker": {"type": "integrated_gradients", "steps": 2}},
        {"searcher.type": "paper"},
        {"classifier.prompt": "{text} label:", "classifier.labels": ["negative", "positive"]},
    ],
    ids=["judged", "any", "paper", "prompted"],
)
def test_a_search_with_every_kind_of_model(bert, t5, gpt, masked_lm, gpu, settings):
    judges = [{"type": "masked_lm", "path": masked_lm}, {"type": "instruction", "path": t5}]
    metrics = [{"type": "perplexity_ratio", "path": gpt}, {"type": "fluency", "path": t5}]
    overrides = {"language_model": gpt, "judges": judges, "metrics": metrics, **settings}
    predictor = gpt if "classifier.prompt" in settings else bert
    overrides["searcher.max_calls"] = 40 if "searcher.type" in settings else 300
    explainer = Explainer.load(predictor, t5, overrides=overrides)
    assert explainer.classifier.has_gradients and explainer.classifier.model.device == GPU
    records = explainer.explain_many(TEXTS, progress=False)
    assert [record.message for record in records if record.status == "error"] == []
    # The stand-in computes as the CPU does, so only a tensor's moves could make a difference.
    on_the_cpu = Explainer.load(predictor, t5, overrides={**overrides, "cuda_device": -1})
    assert on_the_cpu.classifier.model.device.type == "cpu"
    expected = on_the_cpu.explain_many(TEXTS, progress=False)
    assert [(r.edited, r.verdict) for r in records] == [(r.edited, r.verdict) for r in expected]
    assert any(record.flipped for record in records)


def test_an_allennlp_predictor(archive, t5, gpu):
    loaded = load_archive(archive)
    loaded.model.to(GPU)
    predictor = Predictor.from_archive(loaded)
    explainer = Explainer.load(predictor, t5, overrides={"language_model": None, "judges": []})
    assert explainer.classifier.has_gradients
    assert explainer.explain(TEXTS[0]).flipped


def test_stage_1(bert, t5, data, gpu):
    instances = list(InfillingReader({"path": bert}, str(data)).read("train"))
    model = EditorModel(Vocabulary.from_instances(instances), t5).to(GPU)
    batch = Batch(instances)
    batch.index_instances(model.vocab)
    loss = model(**move_to_device(batch.as_tensor_dict(), GPU))["loss"]
    assert loss.device == GPU and loss.item() > 0
