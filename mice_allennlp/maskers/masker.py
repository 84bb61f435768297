from collections.abc import Sequence
from random import Random

import numpy as np
from allennlp.common import Registrable

from mice_allennlp.classifiers import Scorer, Target
from mice_allennlp.text.words import Span


class Masker(Registrable):
    """Ranks a text's words by how much they matter to a label. A subclass needs only `score`."""

    default_implementation = "gradient"

    needs_gradients = False

    def score(
        self, scorer: Scorer, text: str, words: Sequence[Span], target: Target, rng: Random
    ) -> np.ndarray:
        """One number for each word: the higher, the sooner it is masked."""
        raise NotImplementedError

    def rank(
        self, scorer: Scorer, text: str, words: Sequence[Span], target: Target, rng: Random
    ) -> list[Span]:
        scores = np.asarray(self.score(scorer, text, words, target, rng), dtype=float)
        return [words[i] for i in np.argsort(-scores, kind="stable")]
