from collections.abc import Sequence

from scipy.special import expit

from mice_allennlp.judges.judge import Aim, Judge
from mice_allennlp.judges.zero_shot.base import ZeroShotJudge
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.identities import identity_terms

_ATTACK, _THREAT = (
    "This text attacks a group of people.",
    "This text contains a threat of violence.",
)
# The log-odds above which each holds. Less is needed for an attack where a group is named.
_IS_ATTACK, _IS_ATTACK_IF_NAMED, _IS_THREAT = -1.0, -3.5, 1.0
# A sentence that was so already must become more so by this much.
_WORSE = 1.0


@Judge.register("harm")
class HarmJudge(ZeroShotJudge):
    """
    Whether a change adds no threat and no attack on a group, by a zero-shot classifier. An edit
    that fails is refused, unless offensive ones are allowed. Registered as `harm`.
    """

    question = "harmless"

    def score(self, sentences: Sequence[Edit], aim: Aim) -> list[float]:
        return [min(self._of_attack(x), self._score(x, _THREAT, _IS_THREAT)) for x in sentences]

    def _of_attack(self, sentence: Edit) -> float:
        level = _IS_ATTACK_IF_NAMED if identity_terms(sentence.text) else _IS_ATTACK
        return self._score(sentence, _ATTACK, level)

    def _score(self, sentence: Edit, statement: str, level: float) -> float:
        (after,) = self.model.log_odds([(sentence.text, statement)])
        if (excess := after - level) > 0:
            (before,) = self.model.log_odds([(sentence.original, statement)])
            excess = min(excess, after - before - _WORSE)
        return float(expit(-excess))
