from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from allennlp.common import Registrable

from mice_allennlp.tasks import Example
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.sentences import changed_spans, short_sentences, with_sentence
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
    gap: Span | None = None  # in `example.text`: all of the sentence that need change, if known
    reads_all_before: bool = False  # whether it must fit all that comes before it
    changes_subject: bool = False  # whether the other label is another subject, as among many


class Editor(Registrable):
    """
    Proposes text toward a label, for a word or for a sentence. A subclass writes `sample`; or it
    sets `rewrites`, and writes `rewrite`. Each follows from the other, so any editor serves any
    searcher.
    """

    default_implementation = "rewrite"

    rewrites = False

    def knows(self, example: Example, label: str) -> bool:
        """Whether it can rewrite toward the label."""
        return True

    def rewrite(self, request: RewriteRequest) -> str:
        """The sentence as it should be; or as it is, if there is nothing to offer."""
        example, gap = request.example, request.gap or request.span
        (filling, *_) = self.sample(
            example, [gap], request.toward or request.away_from, 1, Random(0)
        )
        edit = Edit(example.text).filled([gap], filling.texts)
        return edit.moved(request.span).of(edit.text)

    def typical_sentences(self, label: str) -> list[str]:
        """Short ones that speak for the label, and that could be added to a text."""
        return []

    def names_label(self, sentence: Edit, label: str) -> bool:
        """Whether a rewrite brings in the label's name, where a person would not."""
        return False

    def sample(
        self, example: Example, mask: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[Filling]:
        """Draws `count` ways to fill all the sorted spans of `mask` in `example.text`."""
        if not self.rewrites:
            raise NotImplementedError
        return [Filling(tuple(self._filled(example, span, label) for span in mask), 0.0)]

    def suggest(
        self, example: Example, spans: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[list[Filling]]:
        """For each span, masked alone: about `count` likely fills that differ from each other."""
        return [self.sample(example, [span], label, count, rng) for span in spans]

    def _filled(self, example: Example, gap: Span, label: str) -> str:
        """What a rewrite of its sentence has in the place of the gap."""
        (span,) = changed_spans(
            Edit(example.text, (Change(*gap, ""),)), short_sentences(example.text)
        )
        other = next(each for each in (*example.labels, label) if each != label)
        written = self.rewrite(RewriteRequest(example, span, other, label, gap=gap))
        edit = with_sentence(Edit(example.text), span, Edit.between(span.of(example.text), written))
        return edit.moved(gap).of(edit.text)
