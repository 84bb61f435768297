from collections.abc import Sequence
from typing import Any

import numpy as np

from mice_allennlp.judges.judge import Aim, Judge
from mice_allennlp.judges.masked_lm.features import around_changes, state_features
from mice_allennlp.judges.masked_lm.rules import breaks_a_rule
from mice_allennlp.judges.zero_shot.base import ZeroShotJudge
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text.edits import Edit


@Judge.register("reading")
class ReadingJudge(ZeroShotJudge):
    """
    The default judge of reading, for English. DeBERTa was pretrained to spot replaced words, and a
    regression reads that from its hidden states at the changes. Registered as `reading`.
    """

    question, english_only = "reads", True

    def __init__(self, threshold: float = 0.6, **kwargs: Any) -> None:
        super().__init__(threshold=threshold, **kwargs)
        if 2 * self.model.config.hidden_size + 1 != len(self._weights[self.question]):
            raise MiceError(
                f'{self.path}: the judge "reading" is fitted to its default model. Give a copy of '
                'that, or use the judge "masked_lm".'
            )

    def score(self, sentences: Sequence[Edit], aim: Aim) -> list[float]:
        found = zip(sentences, self._regressed(self.features(sentences)), strict=True)
        return [0.0 if breaks_a_rule(sentence) else score for sentence, score in found]

    def features(self, sentences: Sequence[Edit]) -> np.ndarray:
        edits = map(around_changes, sentences)
        return np.array(
            [state_features(e, *map(self.model.states, (e.original, e.text))) for e in edits]
        )
