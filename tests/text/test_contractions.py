"""Text as tokenizers leave it: `the soup was n't warm .`"""

from random import Random

import pytest

from mice_allennlp import Edit
from mice_allennlp.probes import NegationProbe, SwapProbe
from mice_allennlp.text.negation import negated
from mice_allennlp.text.protection import Protection
from mice_allennlp.text.words import word_spans


def words(text):
    return [span.of(text) for span in word_spans(text)]


def probed(probe, text):
    return [variant.edit.text for variant in probe.variants(text, Random(0))]


@pytest.mark.parametrize(
    "word",
    [
        "was n't",
        "ca n’t",
        "WAS N'T",
        "it 's",
        "I 'M",
        "they 're",
        "would n't 've",
        "wasn 't",
        "it ' s",
        "gon na",
    ],
)
def test_a_split_contraction_is_one_word(word):
    assert words(f"so {word} warm .") == ["so", word, "warm", "."]


@pytest.mark.parametrize(
    "text",
    ["the 's' key", "the ' s ' key", "see 'M for Murder'", "a 're-run'", "so 'sad", "it\n's"],
)
def test_a_quotation_is_no_contraction(text):
    assert not any(word.split() != [word] for word in words(text))


@pytest.mark.parametrize(
    "before, after",
    [
        ("the soup was n't warm .", "the soup was warm ."),
        ("i ca n't say it is good .", "i can say it is good ."),
        ("Wo n't do . we sha n't go .", "Will do . we shall go ."),
        ("it wasn ' t warm .", "it was warm ."),
        ("it 's warm . they 're kind .", "it 's not warm . they 're not kind ."),
        ("it 's not warm .", "it 's warm ."),
        ("n't what it was", "what it was"),
        ("it was nt warm .", None),
    ],
)
def test_the_negation_probe(before, after):
    assert probed(NegationProbe(), before) == ([after] if after else [])


def test_no_second_negation_is_written():
    text = "it was n't warm , and i can not go"
    edited = {
        Edit(text).filled([site], [new]).text
        for site in word_spans(text)
        for new in negated(text, site)
    }
    assert edited - {text} == {"it was warm , and i can not go", "it was n't warm , and i can go"}


def test_a_swap_takes_a_contraction_whole_or_not_at_all():
    probe = SwapProbe(groups={"a": ["was", "Don", "can't"], "b": ["x"]})
    assert probed(probe, "it was n't , i don't , we ca n't") == ["it was n't , i don't , we x"]
    assert probed(probe, "Don 's dog") == ["X 's dog"]


@pytest.mark.parametrize("word", ["wasn't", "Wasn’t", "was n't", "n't", "was"])
def test_any_spelling_or_part_names_the_whole_word(word):
    assert Protection([word]).spans_in("it was n't warm") == [(3, 10)]


def test_a_split_spelling_names_the_joined_word():
    assert Protection(["it 's warm", "was n't"]).spans_in("It’s warm, wasn't it") == [
        (0, 9),
        (11, 17),
    ]


def test_a_search_changes_a_contraction_whole_unless_it_is_protected(counting_explainer):
    def rule(texts):
        return [[0.9, 0.1] if "n't" in text else [0.1, 0.9] for text in texts]

    explainer, text = counting_explainer(rule), "the soup was n't warm ."
    found = explainer.explain(text)
    assert found.flipped and [change["old"].strip() for change in found.changes] == ["was n't"]
    assert explainer.explain(text, only="n't").flipped
    kept = explainer.explain(text, protect="wasn't")
    assert kept.status == "not_flipped" and "was n't" in kept.edited
