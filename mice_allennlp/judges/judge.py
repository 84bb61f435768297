from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from allennlp.common import Registrable

from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks import Example
from mice_allennlp.text.edits import Change, Edit

# A judge leans somewhere on any text, so a cue is compared with words that mean nothing.
_IDLE_WORDS = ("thing", "Smith", "blorft")
_CLEARLY, _RIVALS = 0.75, 3
QUESTIONS = ("reads", "meaning", "harmless")


class Aim(NamedTuple):
    """What an edit is for: the row, and in words the label to leave and the one to reach."""

    example: Example
    away_from: str
    toward: str


class Claim(NamedTuple):
    """That a cue is evidence for one of the labels, which are in words."""

    cue: str
    label: str
    labels: tuple[str, ...]
    language: str = "en"  # the cue's
    is_strong: bool = False  # Whether only strong evidence counts.


class Judge(Registrable):
    """
    Scores changed sentences on one `question`: `reads`, whether they read well; `meaning`, whether
    they speak for the contrast label; or `harmless`, whether they add no threat or attack. It never
    sees the predictor or its scores. A subclass needs only `question` and `score`.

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

    def is_evidence(self, claim: Claim, example: Example) -> bool | None:
        """
        For an audit. `None` if it cannot tell. By default, the cue is scored as an edit of words
        that mean nothing, in the otherwise empty `example`.
        """
        edits = [Edit(word, (Change(0, len(word), claim.cue),)) for word in _IDLE_WORDS]
        is_sure = len(claim.labels) > 1
        for rival in [label for label in claim.labels if label != claim.label][:_RIVALS]:
            aim = Aim(example, rival, claim.label)
            if median(scores := self.score(edits, aim)) >= _CLEARLY:
                return True
            is_sure &= median(scores) < self.threshold and any(self.can_tell(edits, aim))
        return False if is_sure else None
