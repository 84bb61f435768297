"""Reading the probabilities of a record."""

from collections.abc import Mapping

from mice_allennlp.labels.multi_label import opposite


def by_probability(probs: Mapping[str, float]) -> list[str]:
    return sorted(probs, key=lambda label: -probs[label])


def probability(label: str, probs: Mapping[str, float]) -> float:
    """Also of a multi-label model's `not X`."""
    return probs[label] if label in probs else 1 - probs[opposite(label, probs)]
