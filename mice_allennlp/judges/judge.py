from collections.abc import Sequence
from typing import NamedTuple

from allennlp.common import Registrable

from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks import Example
from mice_allennlp.text.edits import Edit


class Aim(NamedTuple):
    """What an edit is for: the row, and in words the label to leave and the one to reach."""

    example: Example
    away_from: str
    toward: str


class Judge(Registrable):
    """
    Scores changed sentences on one `question`: `reads`, whether they read well, or `meaning`,
    whether they speak for the contrast label. It never sees the predictor or its scores.
    A subclass needs only `question` and `score`.

    # Parameters

    threshold : the least score that passes.
    """

    question: str
    english_only = False  # If so, it is not asked about a row in another language.
    also_knows: tuple[str, ...] = ()  # The exceptions to that, as codes.

    def __init__(self, threshold: float = 0.5) -> None:
        if not 0 <= threshold <= 1:
            raise MiceError(f"judges: a threshold is {threshold}. Use one from 0 to 1.")
        self.threshold = threshold

    def score(self, sentences: Sequence[Edit], aim: Aim) -> list[float]:
        """From 0, no, to 1, yes. Each item is one sentence of the row, with its changes."""
        raise NotImplementedError

    def can_tell(self, sentences: Sequence[Edit], aim: Aim) -> list[bool]:
        """Whether each score is sure enough to base a verdict on."""
        return [True] * len(sentences)

    def leanings(self, texts: Sequence[str], aim: Aim) -> list[float]:
        """
        Log-odds that each text has the label to reach. They guide the search where the predictor
        gives no probabilities.
        """
        return [0.0] * len(texts)

    def opposes(self, sentences: Sequence[str], aim: Aim) -> list[bool]:
        """
        Whether each sentence, as it stands, speaks for the label to leave. A complete edit rewrites
        all such sentences.
        """
        return [False] * len(sentences)
