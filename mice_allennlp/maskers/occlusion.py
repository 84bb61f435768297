from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np

from mice_allennlp.classifiers import Scorer, Target
from mice_allennlp.maskers.masker import Masker
from mice_allennlp.messages.ranges import require_at_least
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.words import Span, join_runs


@Masker.register("occlusion")
class OcclusionMasker(Masker):
    """
    Ranks by how far the score falls when a word is left out, so it needs no gradients.
    Registered as `occlusion`.

    A long text is occluded in stretches, and the stretches that matter most are halved again
    and again, so the calls go where the important words are.

    # Parameters

    max_calls : the most predictor calls for one ranking, and never more than half of those
        that the row has left.
    """

    def __init__(self, max_calls: int = 64) -> None:
        require_at_least(4, "masker", max_calls=max_calls)
        self.max_calls = max_calls

    def score(
        self, scorer: Scorer, text: str, words: Sequence[Span], target: Target, rng: Random
    ) -> np.ndarray:
        weights = target.weights(scorer.example.labels)
        whole = scorer.log_probs([text])[0] @ weights

        def falls(groups: list[np.ndarray]) -> np.ndarray:
            texts = [_without(text, [words[i] for i in group]) for group in groups]
            return whole - scorer.log_probs(texts) @ weights

        scores = by_halving(len(words), falls, min(self.max_calls, scorer.calls_left / 2))
        # Within a stretch, and under a bare label, words tie. The longer is the likelier cue.
        lengths = np.array([word.end - word.start for word in words])
        return scores + 1e-9 * lengths


def by_halving(count: int, effects: Callable[[list[np.ndarray]], Any], calls: float) -> np.ndarray:
    """
    Each of `count` items' effect. `effects` measures groups of their indices, at one call a group.
    If there are more items than `calls`, the groups with the greatest effect are halved in turn.
    """
    scores, divisible = np.zeros(count), []
    parts = count if count <= calls else max(2, int(calls) // 3)
    batch = np.array_split(np.arange(count), parts) if count else []
    while 0 < len(batch) <= calls:
        calls -= len(batch)
        for group, effect in zip(batch, effects(batch), strict=True):
            scores[group] = effect / len(group)
            if len(group) > 1:
                divisible.append((effect, group))
        divisible.sort(key=lambda pair: pair[0])
        batch = np.array_split(divisible.pop()[1], 2) if divisible else []
    return scores


def _without(text: str, words: list[Span]) -> str:
    runs = join_runs(text, words)
    # Many models fail on an empty text.
    return Edit(text).filled(runs, [""] * len(runs)).text.strip() or "."
