"""Converted models score as transformers does in float32, and are made once."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from mice_allennlp import MiceError
from mice_allennlp.engines.instruction_model import InstructionModel
from mice_allennlp.engines.masked_language_model import MaskedLanguageModel
from mice_allennlp.text.words import Span
from tests import toys

TEXTS = [row["text"] for row in toys.reviews(6, seed=1)]
NOUNS = [(text, Span(4, text.index(" was"))) for text in TEXTS]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("mice_allennlp.engines.cache.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def saved(folder, auto_class, kind, tokenizer, seed=0, **sizes):
    """Wide enough to be converted, with weights large enough that its scores differ."""
    torch.manual_seed(seed)
    sizes = {"hidden_size": 256, "num_hidden_layers": 1, "num_attention_heads": 4, **sizes}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=512, pad_token_id=0, initializer_range=0.08, **sizes
    )
    model = auto_class.from_config(config).eval().requires_grad_(False)
    return toys.save(folder / "model", tokenizer, model), model


def masked_model(folder, masked_lm, kind="bert", seed=0):
    tokenizer = transformers.AutoTokenizer.from_pretrained(masked_lm)
    auto_class = transformers.AutoModelForMaskedLM
    return *saved(folder, auto_class, kind, tokenizer, seed, intermediate_size=256), tokenizer


def assert_close(found, expected):
    """Rounding to 8 bits moves a score a little."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert 1e-5 < np.abs(found - expected).mean() < 0.05 * expected.std()


@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta", "xlm-roberta"])
def test_a_masked_model_scores_a_batch_as_float32_does_each_text(tmp_path, cache, masked_lm, kind):
    path, model, tokenizer = masked_model(tmp_path, masked_lm, kind)
    ours = MaskedLanguageModel(path)

    def output(text):
        return model(torch.tensor([tokenizer(text)["input_ids"]]), output_hidden_states=True)

    hidden = [f"the [MASK]{text[noun.end :]}" for text, noun in NOUNS]
    place = tokenizer(hidden[0])["input_ids"].index(tokenizer.mask_token_id)
    assert_close(ours.at_mask(NOUNS), [output(t).logits[0, place].log_softmax(-1) for t in hidden])
    states = [torch.stack(output(text).hidden_states[-5::2]).mean(0)[0] for text in TEXTS]
    assert_close(np.concatenate([each.vectors for each in ours.states(TEXTS)]), torch.cat(states))


def test_an_instruction_model_does_too(tmp_path, cache):
    tokenizer = toys.sentence_piece_tokenizer()
    sizes = {"d_ff": 256, "decoder_start_token_id": 0, "feed_forward_proj": "gated-gelu"}
    auto_class = transformers.AutoModelForSeq2SeqLM
    path, model = saved(tmp_path, auto_class, "t5", tokenizer, num_decoder_layers=1, **sizes)
    ours, found, expected = InstructionModel(path), [], []
    for answers in (["great", "awful"], ["a great plot", "a great film"], ["old", "new"]):
        found += ours.log_odds(TEXTS, *answers)
        one, other = (torch.tensor([tokenizer(each)["input_ids"]]) for each in answers)
        for text in TEXTS:
            ids = torch.tensor([tokenizer(text)["input_ids"]])
            loss = model(ids, labels=other).loss - model(ids, labels=one).loss
            expected.append(loss.item() * one.size(1))
    assert_close(found, expected)


def test_a_model_is_converted_once_and_whole(tmp_path, cache, masked_lm, monkeypatch):
    path, *_ = masked_model(tmp_path, masked_lm)

    def interrupted(model, file, **options):
        file.write_text("<net")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("mice_allennlp.engines.networks.openvino.save_model", interrupted)
        MaskedLanguageModel(path)
    first = MaskedLanguageModel(path).at_mask(NOUNS)
    (weights,) = cache.glob("*/*.bin")
    assert weights.stat().st_size < 0.5 * Path(path, "model.safetensors").stat().st_size
    assert not list(cache.glob(".*"))

    with monkeypatch.context() as patch:
        patch.setattr("transformers.AutoModelForMaskedLM.from_pretrained", None)
        again = MaskedLanguageModel(path)
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(again.at_mask, [NOUNS] * 12))
    assert all(np.array_equal(each, first) for each in found)

    del again
    weights.unlink()
    with pytest.raises(MiceError, match=r"model-\w+: OpenVINO cannot load it.*Delete it"):
        MaskedLanguageModel(path)

    shutil.rmtree(path)
    masked_model(tmp_path, masked_lm, seed=1)
    assert not np.allclose(MaskedLanguageModel(path).at_mask(NOUNS), first, atol=0.5)
