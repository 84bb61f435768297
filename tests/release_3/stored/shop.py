"""A user's two models, and a judge."""

import math

from mice_allennlp.judges import Judge


def polarity(text):
    return text.count("great") - text.count("awful")


def second(texts, zorp=0):
    odds = [2 * polarity(t) + zorp * ("zorp" in t) - 5 * ("blick" in t) - 0.1 for t in texts]
    return [[1 / (1 + math.exp(each)), 1 / (1 + math.exp(-each))] for each in odds]


def first(texts):
    return second(texts, zorp=5)


@Judge.register("shop", exist_ok=True)
class Meaning(Judge):
    question = "meaning"

    def score(self, sentences, aim):
        leanings = self.leanings([each.text for each in sentences], aim)
        return [float(each > 0) for each in leanings]

    def can_tell(self, sentences, aim):
        return ["blick" not in each.text for each in sentences]

    def leanings(self, texts, aim):
        sign = 1 if aim.toward == "positive" else -1
        return [3.0 * sign * polarity(text) for text in texts]
