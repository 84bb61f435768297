from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from mice_allennlp.judges.judge import Aim, Claim, Judge
from mice_allennlp.judges.zero_shot.base import ZeroShotJudge
from mice_allennlp.labels.multi_label import Switch
from mice_allennlp.tasks import Example
from mice_allennlp.text.edits import Edit

_STATEMENT = "This text is about {}."
# It cannot tell where the score lies between these.
_NO, _YES = 0.25, 0.75
_UNSURE, _GAINED = 0.45, 0.9
# In log-odds: a text speaks for a label above the first, and a word alone above the second.
_SPEAKS, _IS_EVIDENCE = 0.0, -2.0


@Judge.register("entailment")
class EntailmentJudge(ZeroShotJudge):
    """
    The default judge of meaning, for one English text. A zero-shot classifier says how well each
    of the two labels fits a sentence, before and after. Registered as `entailment`.
    """

    question, english_only = "meaning", True

    def score(self, sentences: Sequence[Edit], aim: Aim) -> list[float]:
        features = self.features(sentences, aim)
        scores = np.array(self._regressed(features))
        if len(aim.example.labels) > 2:  # Then to leave one label is not yet to reach another.
            scores = np.where(features[:, 0] < _GAINED, np.minimum(scores, _UNSURE), scores)
        return scores.tolist()

    def can_tell(self, sentences: Sequence[Edit], aim: Aim) -> list[bool]:
        return [not _NO < score < _YES for score in self.score(sentences, aim)]

    def features(self, sentences: Sequence[Edit], aim: Aim) -> np.ndarray:
        texts = [text for each in sentences for text in (each.original, each.text)]
        odds = [
            np.reshape(self.fit(texts, label), (-1, 2)) for label in (aim.toward, aim.away_from)
        ]
        return shifts(*odds)

    def leanings(self, texts: Sequence[str], aim: Aim) -> list[float]:
        return (self.fit(texts, aim.toward) - self.fit(texts, aim.away_from)).tolist()

    def opposes(self, sentences: Sequence[str], aim: Aim) -> list[bool]:
        found = zip(sentences, self.fit(sentences, aim.away_from), strict=True)
        return [odds > _SPEAKS and self.leanings([text], aim)[0] < 0 for text, odds in found]

    def is_evidence(self, claim: Claim, example: Example) -> bool | None:
        return bool(self.fit([claim.cue], claim.label)[0] > _IS_EVIDENCE)

    def fit(self, texts: Sequence[str], label: str) -> np.ndarray:
        """The log-odds that each text has the label. The model cannot read "not" in a statement."""
        switch = Switch.named(label)
        statement = _STATEMENT.format(switch.label)
        return switch.sign * np.array(self.model.log_odds([(text, statement) for text in texts]))


def shifts(toward: np.ndarray, away: np.ndarray) -> np.ndarray:
    """From each label's log-odds, as (sentences, before and after)."""
    gained, lost = toward[:, 1] - toward[:, 0], away[:, 0] - away[:, 1]
    moved = [expit(x[:, 1] / 2) - expit(x[:, 0] / 2) for x in (toward, away)]
    return np.stack([*np.arcsinh([gained, lost, gained + lost]), *moved], 1)
