"""Problems for predictors whose rule is known."""

from random import Random

import numpy as np

from mice_allennlp.classifiers import CallableClassifier, Scorer
from mice_allennlp.searchers import Constraints, Problem
from mice_allennlp.tasks import Example
from mice_allennlp.trials.goal import Goal

LABELS = ("negative", "positive")


def with_odds(odds):
    """A predictor, from the log-odds of positive for one text."""

    def predict(texts):
        positive = 1 / (1 + np.exp(-np.array([odds(text) for text in texts], float)))
        return np.stack([1 - positive, positive], 1)

    return CallableClassifier(predict, LABELS)


def with_labels_only(odds):
    classifier = CallableClassifier(lambda texts: [LABELS[odds(t) > 0] for t in texts], LABELS)
    classifier.logits([Example({"text": "a"}, "text", "text", LABELS)])
    assert not classifier.has_probabilities
    return classifier


def toward_negative(classifier, text, protected=(), max_calls=300, watch=None):
    key, labels = classifier.signature([]).keys[0], tuple(classifier.labels)
    scorer = Scorer(classifier, Example({key: text}, key, key, labels), max_calls, watch)
    negative, positive = sorted(labels)
    return Problem(scorer, Goal(negative), positive, Random(0), Constraints(protected))
