from collections.abc import Sequence
from typing import Any

import numpy as np

from mice_allennlp.judges.judge import Aim, Judge
from mice_allennlp.judges.masked_lm.features import around_changes, state_features
from mice_allennlp.judges.masked_lm.rules import breaks_a_rule
from mice_allennlp.judges.zero_shot.base import ZeroShotJudge
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.words import sentence_spans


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
        sentences = list(map(_alone_if_added, sentences))
        found = zip(sentences, self._regressed(self.features(sentences)), strict=True)
        return [0.0 if breaks_a_rule(sentence) else score for sentence, score in found]

    def features(self, sentences: Sequence[Edit]) -> np.ndarray:
        edits = map(around_changes, sentences)
        return np.array(
            [state_features(e, *map(self.model.states, (e.original, e.text))) for e in edits]
        )


def _alone_if_added(sentence: Edit) -> Edit:
    """Beside its neighbour, a new sentence on a new subject looks like replaced words."""
    added = [s for s in sentence_spans(sentence.text) if s.start >= len(sentence.original)]
    if not (added and sentence.text.startswith(sentence.original)):
        return sentence
    new = sentence.text[added[0].start :]
    return Edit(new, (Change(0, len(new), new),))
