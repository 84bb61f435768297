from itertools import product

import pytest

from mice_allennlp.audits.phrases import Phrases


def test_a_footer_is_one_phrase_whatever_sentence_stands_before_it():
    requests = ["Any advice?", "Let me know.", "Can you take a look?"]
    texts = [
        f"Dear team, our site {number} has been down for a good while now. {request} {footer}"
        for number, request, footer in product(range(5), requests, ["Sent from my phone", "", ""])
    ]
    phrases = Phrases(texts, "en")
    found = {phrases.spelling(each) for each in phrases.holders if len(each) > 1}
    assert {each for each in found if "Sent" in each} == {"Sent from my phone"}


def phrases_of(footer, before=("",)):
    """Those of rows that share only the footer and one of the words `before` it."""
    texts = [f"w{n} {before[n % len(before)]} {footer if n < 12 else ''}" for n in range(200)]
    phrases = Phrases(texts, "en")
    return {phrases.spelling(each) for each in phrases.holders if len(each) > 1}


def test_a_signature_is_one_phrase_without_its_rules():
    words = (
        "Bob Beau bob@vice.ICO.TEK.COM They said that Queens could stay, they blew the Bronx away, "
        "and sank Manhattan out at sea"
    )
    found = phrases_of("/\\" * 35 + f"\n{words}.\n" + "^" * 70)
    assert found == {words}


@pytest.mark.parametrize("before", [[""], ["thanks", "cheers", "bye"]])
def test_a_passage_that_is_longer_than_any_phrase_is_told_once_by_its_opening(before):
    passage = " ".join(f"law{n}{',' * (n % 7 == 6)}" for n in range(120))
    (found,) = phrases_of(passage, before)
    assert passage.startswith(found) and len(found.split()) > 30


def test_a_phrase_neither_starts_by_closing_a_bracket_nor_ends_by_opening_one():
    assert phrases_of(") Subject: Re: in article <") == {"Subject: Re: in article"}
