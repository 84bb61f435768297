from collections.abc import Sequence
from random import Random

from mice_allennlp.editors.editor import Editor, Filling, SpanEditor
from mice_allennlp.tasks import Example
from mice_allennlp.text.negation import negated
from mice_allennlp.text.words import Span

# About what a language model gives a good fill that is not its first.
_LOG_PROB = -3.0


@Editor.register("negation")
class NegationEditor(SpanEditor):
    """Adds or removes an English negation, by rule. Registered as `negation`."""

    def suggest(
        self, example: Example, spans: Sequence[Span], label: str, count: int, rng: Random
    ) -> list[list[Filling]]:
        text = example.text
        return [
            [Filling((new,), _LOG_PROB) for new in negated(text, span) or [span.of(text)]]
            for span in spans
        ]
