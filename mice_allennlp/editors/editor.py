from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from allennlp.common import Registrable

from mice_allennlp.tasks import Example
from mice_allennlp.text.words import Span


class Filling(NamedTuple):
    """New words for each span of a mask, and the editor's log-probability of them all."""

    texts: tuple[str, ...]
    log_prob: float

    @classmethod
    def joined(cls, parts: Sequence["Filling"]) -> "Filling":
        return cls(sum((part.texts for part in parts), ()), sum(part.log_prob for part in parts))


class RewriteRequest(NamedTuple):
    """One sentence of a row to rewrite."""

    example: Example
    span: Span  # in `example.text`
    away_from: str
    toward: str | None  # `None` asks for the same meaning in other words.
    cues: tuple[str, ...] = ()  # its words that the predictor rests on
    kept: tuple[str, ...] = ()  # its words that may not change
    avoided: tuple[str, ...] = ()  # words not to write, such as those of an earlier try
    is_retry: bool = False  # whether an earlier try was no good, or moved nothing


class Editor(Registrable):
    """
    Proposes text toward a label. A subclass that fills masked spans needs only `sample`. One that
    writes whole sentences sets `rewrites`, and needs only `rewrite`.
    """

    default_implementation = "rewrite"

    rewrites = False

    def knows(self, example: Example, label: str) -> bool:
        """Whether it can rewrite toward the label."""
        return True

    def rewrite(self, request: RewriteRequest) -> str:
        """The sentence as it should be; or as it is, if there is nothing to offer."""
        raise NotImplementedError

    def sample(
        self, example: Example, mask: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[Filling]:
        """Draws `count` ways to fill all the sorted spans of `mask` in `example.text`."""
        raise NotImplementedError

    def suggest(
        self, example: Example, spans: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[list[Filling]]:
        """For each span, masked alone: about `count` likely fills that differ from each other."""
        return [self.sample(example, [span], label, count, rng) for span in spans]
