"""An adapter's folder answers as the model did that it was saved from."""

import numpy as np
import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from mice_allennlp import Explainer, MiceError
from tests import toys
from tests.advice import TOY

TEXT = "the cast was great."
NAMES = ["billing", "outage", "shipping"]
Auto = transformers.AutoModelForSequenceClassification


def saved(base, folder, config=None, names=NAMES, tokenizer=None):
    """Its scores. Every weight that training would change is drawn at random."""
    torch.manual_seed(0)
    model = Auto.from_pretrained(
        base, id2label=dict(enumerate(names)), ignore_mismatched_sizes=True
    )
    if tokenizer:
        model.resize_token_embeddings(len(tokenizer))
        tokenizer.save_pretrained(folder)
    model = peft.get_peft_model(model, config or peft.LoraConfig(task_type="SEQ_CLS")).eval()
    for weights in model.parameters():
        if weights.requires_grad:
            torch.nn.init.normal_(weights, std=0.2)
    model.save_pretrained(folder)
    tokenizer = tokenizer or transformers.AutoTokenizer.from_pretrained(base)
    logits = model(**tokenizer(TEXT, return_tensors="pt")).logits
    return model, logits.softmax(-1)[0].tolist()


def scores(folder, **options):
    return Explainer.load(folder, overrides=TOY, **options).score([TEXT])[0]


@pytest.mark.parametrize("count", [2, 3])
def test_the_head_and_the_labels_are_the_adapters(bert, tmp_path, count, caplog):
    model, own = saved(bert, tmp_path, names=NAMES[:count])
    assert scores(tmp_path) == pytest.approx({f"LABEL_{i}": p for i, p in enumerate(own)}, abs=1e-5)
    assert "does not name the labels of its head" in caplog.text
    caplog.clear()
    named = pytest.approx(dict(zip(NAMES, own, strict=False)), abs=1e-5)
    assert scores(tmp_path, labels=NAMES[:count]) == named
    assert "does not name" not in caplog.text and "are not used" not in caplog.text
    with pytest.raises(MiceError, match=f"its head has {count} outputs"):
        scores(tmp_path, labels=[*NAMES, "other"])
    model.config.save_pretrained(tmp_path)
    assert scores(tmp_path) == named


@pytest.mark.parametrize("kind", ["roberta", "distilbert"])
def test_on_a_base_that_was_only_pretrained(tmp_path, kind):
    tokenizer = toys.word_piece_tokenizer()
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    config = toys.encoder_config(kind, tokenizer)
    for part in (transformers.AutoModelForMaskedLM.from_config(config), tokenizer):
        part.save_pretrained(tmp_path / "base")
    lora = peft.LoraConfig(task_type="SEQ_CLS", target_modules=["query", "q_lin"])
    model, own = saved(tmp_path / "base", tmp_path / "adapter", lora)
    assert list(scores(tmp_path / "adapter").values()) == pytest.approx(own, abs=1e-5)
    model.config.save_pretrained(tmp_path / "adapter")  # It still names the masked model's class.
    assert scores(tmp_path / "adapter") == pytest.approx(dict(zip(NAMES, own, strict=True)), 1e-4)


def test_a_learned_prompt_and_an_added_token(bert, tmp_path):
    prompt = peft.PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=4)
    _, own = saved(bert, tmp_path / "prompt", prompt)
    assert list(scores(tmp_path / "prompt").values()) == pytest.approx(own, abs=1e-5)
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
    tokenizer.add_tokens(["cast"])
    _, own = saved(bert, tmp_path / "token", tokenizer=tokenizer)
    assert list(scores(tmp_path / "token").values()) == pytest.approx(own, abs=1e-5)


def test_an_adapter_with_no_head_has_its_bases(bert, tmp_path):
    _, own = saved(bert, tmp_path, peft.LoraConfig(), ["negative", "positive"])
    assert scores(tmp_path) == pytest.approx({"NEGATIVE": own[0], "POSITIVE": own[1]}, abs=1e-5)


def test_the_command_searches_with_its_gradients(bert, tmp_path, explain_one):
    _, own = saved(bert, tmp_path / "adapter")
    assert explain_one(tmp_path / "adapter", "--labels", *NAMES).status == 0
    (record,) = toys.read_rows(tmp_path / "run/edits.jsonl")
    assert record["original_label"] == NAMES[np.argmax(own)]
    assert '"type": "gradient"' in (tmp_path / "run/config.json").read_text()


def test_a_prompted_adapter(gpt, tmp_path):
    torch.manual_seed(0)
    config = peft.LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False, fan_in_fan_out=True)
    model = peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(gpt), config)
    model.save_pretrained(tmp_path)
    merged = model.merge_and_unload(), transformers.AutoTokenizer.from_pretrained(gpt)
    options = {"prompt": "{text}", "labels": ["awful", "great"]}
    assert scores(tmp_path, **options) == pytest.approx(scores(merged, **options), abs=1e-4)
    with pytest.raises(MiceError, match="is for CAUSAL_LM.*prompt="):
        scores(tmp_path)


def test_weights_that_would_be_random_are_refused(bert, masked_lm, tmp_path):
    saved(masked_lm, tmp_path / "pooled")
    with pytest.raises(MiceError, match="pooler.*random"):
        scores(tmp_path / "pooled")
    saved(bert, tmp_path / "cut")
    weights = load_file(file := tmp_path / "cut/adapter_model.safetensors")
    save_file({key: value for key, value in weights.items() if "query" not in key}, file)
    with pytest.raises(MiceError, match="query.*random"):
        scores(tmp_path / "cut")


def test_a_base_that_has_moved_is_named(bert, tmp_path):
    (tmp_path / "base").symlink_to(bert)
    saved(tmp_path / "base", tmp_path / "adapter")
    (tmp_path / "base").unlink()
    with pytest.raises(MiceError, match="its adapter_config.json names: .*base: no such file"):
        scores(tmp_path / "adapter")
