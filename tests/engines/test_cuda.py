"""On a real GPU, every kind of model runs there and finds what it finds on the CPU."""

import pytest
import torch
import transformers

from mice_allennlp import Explainer
from mice_allennlp.engines.hugging_face import TransformersEngine
from tests import archives, toys
from tests.engines.one_reply import with_one_reply

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a CUDA GPU")

TEXTS = [row["text"] for row in toys.reviews(6, seed=5, clauses=2)]


@pytest.fixture(autouse=True)
def devices():
    """Where the layers with weights have run."""
    seen = set()

    def note(layer, inputs):
        seen.update(each.device.type for each in layer.parameters(recurse=False))

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        yield seen


def check(devices, predictor, editor, settings, tolerance=1e-3):
    def explained(**more):
        devices.clear()
        overrides = {"language_model": None, "judges": [], **settings, **more}
        return Explainer.load(predictor, editor, overrides=overrides).explain_many(TEXTS)

    found = explained()
    assert devices == {"cuda"}
    expected = explained(cuda_device=-1)
    assert devices == {"cpu"}
    assert {record.status for record in found} - {"not_flipped"} == {"flipped"}
    for record, on_the_cpu in zip(found, expected, strict=True):
        assert record.original_probs == pytest.approx(on_the_cpu.original_probs, abs=tolerance)
    return found, expected


def test_a_hugging_face_predictor_with_the_masked_editor_and_both_judges(
    devices, bert, masked_lm, t5, gpt
):
    judges = [{"type": "masked_lm", "path": masked_lm}, {"type": "instruction", "path": t5}]
    metrics = [{"type": "perplexity_ratio", "path": gpt}, {"type": "fluency", "path": t5}]
    settings = {"language_model": gpt, "judges": judges, "metrics": metrics}
    found, expected = check(devices, bert, masked_lm, settings)
    assert [(r.edited, r.verdict) for r in found] == [(r.edited, r.verdict) for r in expected]


@pytest.mark.parametrize(
    "encoder",
    [archives.BAG, {"type": "lstm", "input_size": 16, "hidden_size": 16}],
    ids=["bag", "lstm"],
)
def test_an_allennlp_archive(devices, encoder, t5, tmp_path):
    archive = archives.classifier(tmp_path, encoder=encoder)
    check(devices, archive, t5, {"masker.type": "gradient"})


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_predictor_in_half_precision(devices, bert, t5, dtype, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(bert).to(dtype)
    found, _ = check(devices, toys.save(tmp_path, tokenizer, model), t5, {}, 0.02)
    for record in (each for each in found if each.flipped):
        logits = model.cuda()(**tokenizer(record.edited, return_tensors="pt").to("cuda")).logits
        own = logits[0].double().softmax(-1).tolist()
        assert list(record.edited_probs.values()) == pytest.approx(own, rel=1e-9)


def test_the_papers_method_tunes_a_t5_and_searches(devices, mice, t5, tmp_path):
    data = toys.write_rows(tmp_path / "rows.jsonl", toys.reviews(210, clauses=2))
    base = {"stage1.model.model_name": t5, "stage1.dataset_reader.max_texts": 64}
    devices.clear()
    done = mice(data, "--method", "paper", "--sample", 3, editor=None, settings=base)
    assert done.status == 0, done.err
    assert devices == {"cuda"} and (tmp_path / "run/editor/model.tar.gz").exists()
    assert [r["status"] for r in toys.read_rows(tmp_path / "run/edits.jsonl")] == ["flipped"] * 3


def test_the_command_rewrites_rows_in_batches(devices, mice, chat_model, monkeypatch, tmp_path):
    editor = with_one_reply(chat_model, tmp_path / "editor", "the film was awful.", torch.bfloat16)
    rows = [
        {"text": f"the {n} was {a}. the film was great."} for n in toys.NOUNS for a in toys.NEUTRAL
    ]
    sizes, generated = [], TransformersEngine._generated
    monkeypatch.setattr(
        TransformersEngine, "_generated", lambda self, x: sizes.append(len(x)) or generated(self, x)
    )
    devices.clear()
    done = mice(toys.write_rows(tmp_path / "rows.jsonl", rows), editor=editor)
    assert done.status == 0, done.err
    assert devices == {"cuda"} and max(sizes) > 1
    edited = [record["edited"] for record in toys.read_rows(tmp_path / "run/edits.jsonl")]
    assert edited == [row["text"].replace("great", "awful") for row in rows]
