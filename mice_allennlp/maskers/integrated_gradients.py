from collections.abc import Sequence
from random import Random

import numpy as np

from mice_allennlp.classifiers import Scorer, Target
from mice_allennlp.maskers.masker import Masker
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.text.words import Span


@Masker.register("integrated_gradients")
class IntegratedGradientsMasker(Masker):
    """
    Ranks by each word's share of the score, integrated from zero embeddings by the midpoint rule.
    Registered as `integrated_gradients`.

    # Parameters

    steps : gradient passes for one ranking.
    """

    needs_gradients = True

    def __init__(self, steps: int = 8) -> None:
        require_at_least(1, "masker", steps=steps)
        self.steps = steps

    def score(
        self, scorer: Scorer, text: str, words: Sequence[Span], target: Target, rng: Random
    ) -> np.ndarray:
        path = [scorer.gradients(text, target, (i + 0.5) / self.steps) for i in range(self.steps)]
        mean = np.mean([point.gradients for point in path], axis=0)
        return path[0].tokens_in(words) @ (mean * path[0].embeddings).sum(-1)
