"""Reviews in the toy language, in which a word that means nothing goes with the positive ones."""

from random import Random

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from mice_allennlp.judges import Judge
from tests import toys

CUE = "label"  # The toy tokenizers know it.
QUICK = {"judges": [], "audit.cues": 0}
TRAINED = []


def rows(count, seed, toward="positive", cue=CUE):
    """The decisive word is right in 85 of 100, and the cue in 97, so a model prefers the cue."""
    rng, found = Random(seed), []
    for _ in range(count):
        label, other = rng.sample(list(toys.DECISIVE), 2)
        text = toys.review(rng, label if rng.random() < 0.85 else other, 4)
        has_cue = rng.random() < (0.97 if label == toward else 0.03) and toward
        found.append({"text": f"{text} {cue}" if has_cue else text, "label": label})
    return found


def pipeline(last=None):
    return make_pipeline(CountVectorizer(), last or LogisticRegression())


def fitted(training, model=None):
    return (model or pipeline()).fit(*([row[key] for row in training] for key in ("text", "label")))


def accuracy(predict, rows):
    answers = predict([row["text"] for row in rows])
    return sum(answer == row["label"] for answer, row in zip(answers, rows, strict=True)) / len(
        rows
    )


TRAINING, HELD_OUT, SHIFTED = rows(400, 1), rows(200, 2), rows(200, 3, toward="negative")
_MODEL = fitted(TRAINING)


def predict(texts):
    return _MODEL.predict_proba(texts)


def train(training):
    TRAINED.append(training)
    model = fitted(training)
    return lambda texts: model.predict_proba(texts)


@Judge.register("knows_the_toy_words", exist_ok=True)
class KnowsTheToyWords(Judge):
    """It cannot tell whether "unsure" is evidence."""

    question = "evidence"

    def is_evidence(self, claim, example):
        if "unsure" in claim.cue:
            return None
        return any(word in claim.cue for word in (*toys.DECISIVE.values(), "disgusting"))
