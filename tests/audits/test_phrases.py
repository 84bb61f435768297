from itertools import product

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
