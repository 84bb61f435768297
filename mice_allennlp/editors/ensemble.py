from collections.abc import Sequence
from random import Random
from typing import List

from mice_allennlp.common.errors import MiceError
from mice_allennlp.editors.editor import Editor, Filling
from mice_allennlp.tasks import Example
from mice_allennlp.text.words import Span


@Editor.register("ensemble")
class EnsembleEditor(Editor):
    """
    Several editors side by side. Registered as `ensemble`.

    # Parameters

    editors : each suggests for every span, and they share the samples equally.
    """

    def __init__(self, editors: List[Editor]) -> None:
        if not editors:
            raise MiceError('editor.editors is empty. List some, such as ["t5", "masked_lm"].')
        self.editors = editors

    def sample(
        self, example: Example, mask: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[Filling]:
        shares = (len(range(i, count, len(self.editors))) for i in range(len(self.editors)))
        return [
            filling
            for editor, share in zip(self.editors, shares, strict=True)
            if share
            for filling in editor.sample(example, mask, label, share, rng)
        ]

    def suggest(
        self, example: Example, spans: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[list[Filling]]:
        suggested = (editor.suggest(example, spans, label, count, rng) for editor in self.editors)
        return [_best_of_each(lists) for lists in zip(*suggested, strict=True)]


def _best_of_each(lists: Sequence[list[Filling]]) -> list[Filling]:
    ordered = sorted((each for fillings in lists for each in fillings), key=lambda f: f.log_prob)
    return list({filling.texts: filling for filling in ordered}.values())
