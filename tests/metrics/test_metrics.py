from math import exp

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from mice_allennlp import Edit, Explanation
from mice_allennlp.metrics import FlipRate, Fluency, Minimality, PerplexityRatio


def flip(original, edited):
    changes = [change._asdict() for change in Edit.between(original, edited).changes]
    return Explanation(status="flipped", original=original, edited=edited, changes=changes)


def test_errors_count_against_the_flip_rate_and_only_flips_have_a_minimality():
    flip_rate, minimality = FlipRate(), Minimality()
    cases = [("flipped", 0.1), ("flipped", 0.3), ("not_flipped", 0.9), ("error", None)]
    for status, size in [*cases, ("skipped", None)]:
        flip_rate(Explanation(status=status, minimality=size))
        minimality(Explanation(status=status, minimality=size))
    assert (flip_rate.get_metric(reset=True), minimality.get_metric()) == (0.5, pytest.approx(0.2))
    assert flip_rate.get_metric() is None


@torch.no_grad()
def test_fluency_is_the_ratio_of_mean_losses_with_each_word_masked(t5):
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(t5), AutoTokenizer.from_pretrained(t5)

    def mean_loss(text):
        ids, total = tokenizer(text)["input_ids"], 0.0  # Here each word is one token.
        first, second = tokenizer.convert_tokens_to_ids(["<extra_id_0>", "<extra_id_1>"])
        for i, word in enumerate(ids):
            source = torch.tensor([[*ids[:i], first, *ids[i + 1 :], tokenizer.eos_token_id]])
            total += model(source, labels=torch.tensor([[first, word, second]])).loss.item()
        return total / len(ids)

    original, edited = "the film was great", "was film the the awful"
    expected = mean_loss(edited) / mean_loss(original)
    assert Fluency(t5, batch_size=3).score(flip(original, edited)) == pytest.approx(expected, 1e-4)


@torch.no_grad()
def test_the_perplexity_ratio_reads_the_changed_sentences_only(gpt):
    model, tokenizer = AutoModelForCausalLM.from_pretrained(gpt), AutoTokenizer.from_pretrained(gpt)

    def loss(text):
        ids = tokenizer("</s>" + text, return_tensors="pt")["input_ids"]
        return model(ids, labels=ids).loss.item()

    old, new, rest = "the film was great.", "the was film awful long.", " the plot was long."
    ratio = PerplexityRatio(gpt).score(flip(old + rest * 3, new + rest * 3))
    assert ratio == pytest.approx(exp(loss(new) - loss(old)), 1e-3) and ratio > 2
