"""The short cuts of the default search, each against a value worked out apart."""

from random import Random

import numpy as np
import pytest
import torch
import transformers

from mice_allennlp import Change, Edit
from mice_allennlp.classifiers import (
    CallableClassifier,
    Classifier,
    Gradients,
    HuggingFaceClassifier,
    Scorer,
    Target,
)
from mice_allennlp.classifiers.classifier import GradientRequest
from mice_allennlp.maskers import GradientMasker
from mice_allennlp.nn.devices import cpu_has
from mice_allennlp.searchers import GreedySearcher, Problem
from mice_allennlp.searchers.first_order import estimated_gains
from mice_allennlp.searchers.greedy.sentence_scoring import sentence_gains
from mice_allennlp.searchers.readability import Readability
from mice_allennlp.tasks import Example
from mice_allennlp.text.words import word_spans
from tests import toys

LABELS = ("negative", "positive")


def toward_negative(classifier, text):
    scorer = Scorer(classifier, Example({"text": text}, "text", "text", LABELS))
    problem = Problem(scorer, "positive", "negative", [], Random(0), Readability(text, None))
    return problem, problem.confirmed(problem.unedited)


def swap(text, old, new):
    return Change(text.index(old), text.index(old) + len(old), new)


def wide_classifier(folder, kind):
    """One layer, with matrices that are large enough to be replaced."""
    torch.manual_seed(0)
    tokenizer = toys.word_piece_tokenizer()
    sizes = {"hidden_size": 384, "intermediate_size": 384, "num_attention_heads": 2}
    if kind == "xlnet":
        sizes = {"d_model": 384, "d_inner": 384, "n_head": 2, "summary_type": "first"}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), num_hidden_layers=1, initializer_range=0.06, **sizes
    )
    config.pad_token_id = tokenizer.pad_token_id
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    return model, tokenizer, HuggingFaceClassifier(toys.save(folder, tokenizer, model))


@pytest.mark.parametrize("kind, spared", [("bert", 3), ("gpt2", 0), ("xlnet", 0)])
def test_the_last_layer_skips_tokens_only_where_the_head_reads_the_first(tmp_path, kind, spared):
    *_, classifier = wide_classifier(tmp_path, kind)
    assert len(classifier._first_token_layers) == spared


def test_the_bfloat16_copy_is_closer_than_the_int8_one(tmp_path):
    *_, classifier = wide_classifier(tmp_path, "bert")
    if not cpu_has("avx512_bf16"):
        assert classifier._in_bfloat16 is None
        pytest.skip("this CPU has no bfloat16 instructions")
    examples = [
        Example(row, "text", "text", LABELS)
        for row in ({"text": r["text"]} for r in toys.reviews(30))
    ]
    close, rough = (
        np.abs(each.logits(examples) - classifier.logits(examples)).mean()
        for each in (classifier._in_bfloat16, classifier.quantized())
    )
    assert 0 < close < rough / 2


def test_the_int8_copy_gives_nearly_the_float_logits(tmp_path):
    model, tokenizer, classifier = wide_classifier(tmp_path, "bert")
    texts = [row["text"] for row in toys.reviews(30)]
    with torch.no_grad():
        exact = model(**tokenizer(texts, padding=True, return_tensors="pt")).logits.numpy()
    examples = [Example({"text": text}, "text", "text", LABELS) for text in texts]
    error = np.abs(classifier.quantized().logits(examples) - exact).mean()
    assert 1e-4 < error < 0.2 * exact.std(0).mean()
    assert classifier.logits(examples) == pytest.approx(exact, abs=1e-4)

    requests = [GradientRequest(example, Target("LABEL_0")) for example in examples[:6]]
    quick = classifier.quantized().many_gradients(requests)
    for request, together, rounded in zip(
        requests, classifier.many_gradients(requests), quick, strict=True
    ):
        alone = classifier.gradients(*request)
        assert together.spans == alone.spans
        assert together.gradients == pytest.approx(alone.gradients, abs=1e-4)
        assert 0.98 < np.corrcoef(rounded.gradients.flat, alone.gradients.flat)[0, 1] < 1


class Linear(Classifier):
    """The log-odds of positive are the sum of the words' first coordinates."""

    has_gradients = True
    vectors = {"great": [3, 1], "fine": [1, -4], "long": [0, 2], "dull": [-1, 5], "awful": [-3, 0]}

    def embed(self, example, phrases):
        return [np.array([self.vectors[word] for word in p.split()], float) for p in phrases]

    def logits(self, examples):
        return np.array([[0, self.embed(e, [e.text])[0][:, 0].sum()] for e in examples])

    def gradients(self, example, target, scale=1.0):
        (embeddings,) = self.embed(example, [example.text])
        slopes = np.tile([target.weights(LABELS)[1], 0], (len(embeddings), 1))
        return Gradients(word_spans(example.text), embeddings, slopes, self.logits([example])[0])


def test_the_first_order_estimate_is_exact_for_a_linear_model_up_to_its_unit():
    text = "great long fine"
    swaps = [("great", "awful"), ("great", "fine"), ("long", "dull"), ("fine", "great")]
    gains = estimated_gains(*toward_negative(Linear(), text), [swap(text, *s) for s in swaps])
    assert gains[2] > 0 and gains / gains[2] == pytest.approx([6, 2, 1, -2])


def test_a_long_texts_changes_are_scored_on_their_own_sentences():
    seen = []

    def counting(texts):
        seen.extend(texts)
        return toys.counting(texts)

    text = "the plot was long. " * 15 + "the cast was great. the music was loud."
    problem, start = toward_negative(CallableClassifier(counting, LABELS), text)
    seen.clear()
    swaps = [("great", "awful"), ("great", "old"), ("loud", "great"), ("music", "script")]
    gains = sentence_gains(problem, start, [swap(text, *each) for each in swaps])
    assert gains == pytest.approx([4, 2, -2, 0])
    assert len(seen) == 6 and all(each.count(".") == 1 for each in seen)


def test_a_kept_gradient_follows_its_words_and_costs_no_call():
    problem, start = toward_negative(Linear(), "great long fine")
    scorer, target = problem.scorer, problem.goal.target(start)
    scorer.gradients("great long fine", target)
    calls, step = scorer.calls, Edit("great long fine", (Change(0, 5, "dull"),))
    scorer.keep_gradients(step, target)
    kept = scorer.gradients(step.text, target)
    assert [span.of(step.text) for span in kept.spans] == ["long", "fine"]
    assert kept.embeddings.tolist() == [[0, 2], [1, -4]] and scorer.calls == calls


class Table(Classifier):
    """Looks up each text's log-odds of negative, and adds an error."""

    def __init__(self, margins, error=0.0):
        super().__init__()
        self.margins, self.error, self.seen = margins, error, []

    def logits(self, examples):
        self.seen += [each.text for each in examples]
        return np.array([[self.margins[each.text] + self.error, 0] for each in examples])


class BothWords(GreedySearcher):
    def search(self, problem, masker, editor):
        problem.screened(Edit("a b", (Change(0, 1, "x"), Change(2, 3, "y"))))


@pytest.mark.parametrize(
    "margin, error, edited, exact_passes",
    [
        (-2.0, 0.1, "x y", ["x y"]),
        (2.0, -0.1, "a y", ["a y"]),
        (0.05, -0.1, "a y", ["a y"]),
        (-0.05, 0.1, "x y", ["a y", "x y"]),
    ],
)
def test_bfloat16_spares_passes_and_its_errors_never_decide(margin, error, edited, exact_passes):
    margins = {"a b": -5, "x b": -4, "a y": margin, "x y": 3}
    classifier = Table(margins)
    classifier._in_bfloat16, classifier.quantized = Table(margins, error), lambda: Table({})
    problem, _ = toward_negative(classifier, "a b")
    (solution,) = BothWords().solve(problem, GradientMasker(), None)
    assert solution.attempt.edit.text == edited and solution.irreducible
    assert solution.attempt.margin == pytest.approx(margins[edited])
    assert classifier.seen == ["a b", *exact_passes]
