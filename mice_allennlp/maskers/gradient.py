from collections.abc import Sequence
from random import Random

import numpy as np

from mice_allennlp.classifiers import Scorer, Target
from mice_allennlp.maskers.masker import Masker
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text.words import Span


@Masker.register("gradient")
class GradientMasker(Masker):
    """
    Ranks by the gradient at the input embeddings. Registered as `gradient`.

    # Parameters

    norm : `l1` (the paper's) or `l2`, taken at a word's strongest token; or `signed`, the gradient
        times the embedding, which puts the words that speak against the label last.
    """

    needs_gradients = True

    def __init__(self, norm: str = "l1") -> None:
        if norm not in ("l1", "l2", "signed"):
            raise MiceError(f'masker.norm is "{norm}". Use "l1", "l2" or "signed".')
        self.norm = norm

    def score(
        self, scorer: Scorer, text: str, words: Sequence[Span], target: Target, rng: Random
    ) -> np.ndarray:
        found = scorer.gradients(text, target)
        tokens = found.tokens_in(words)
        norms = np.linalg.norm(found.gradients, 2 if self.norm == "l2" else 1, axis=-1)
        # A bag of embeddings has the same gradient at every word, so its size ranks nothing.
        if self.norm == "signed" or np.allclose(norms, norms[:1], rtol=1e-4, atol=0):
            return tokens @ (found.gradients * found.embeddings).sum(-1)
        return (tokens * norms).max(-1, initial=0.0)
