"""Asking a model again, to see whether it still gives the answers that it gave."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mice_allennlp.classifiers.chat import ChatClassifier
from mice_allennlp.classifiers.classifier import Classifier
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.classifiers.self_check import require_steady
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.json_values import clipped
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks import Example

# In probability. The other texts of a batch move a score by less.
TOLERANCE, SERVER_TOLERANCE = 0.02, 0.05
# A model that answers by the toss of a coin shows it 127 times in 128.
_TIMES_ALONE = 8


class Answer(NamedTuple):
    """What a model said of an example. `gives` is whether it gave `label`, if that is known."""

    example: Example
    probs: Mapping[str, float]
    label: str | None = None
    gives: bool = True

    def gap(self, now: Prediction) -> float:
        return max(abs(now.probs.get(label, 2) - p) for label, p in self.probs.items())

    def has_turned(self, now: Prediction) -> bool:
        return self.label is not None and now.gives(self.label) != self.gives


def answers_in(record: Explanation, example: Example) -> Iterator[Answer]:
    """The original's, and then those of its edits. `example` is the record's row."""
    if record.original_probs:
        yield Answer(example, record.original_probs, record.original_label)
    if record.edited is not None and record.edited_probs:
        # A search may get the label and count no flip, as under `min_probability`.
        label = record.contrast_label if record.flipped or record.probe else None
        yield Answer(example.with_text(record.edited), record.edited_probs, label, record.flipped)
    for each in record.alternatives:
        yield Answer(example.with_text(each["edited"]), each["edited_probs"], record.contrast_label)


def is_on_a_server(classifier: Classifier) -> bool:
    return isinstance(classifier, ChatClassifier)


def unrepeated(
    classifier: Classifier, answers: Sequence[Answer], watch: Watch
) -> list[tuple[Answer, Prediction | None]]:
    """Those that the model now answers otherwise, each with its new answer if it gives one."""
    examples = [each.example for each in answers]
    found: Iterable[Prediction | None]
    if isinstance(classifier, ChatClassifier):
        found, tolerance = _from_the_server(classifier, examples, watch), SERVER_TOLERANCE
    else:
        found, tolerance = predictions(classifier, examples, watch), TOLERANCE
    return [
        (answer, now)
        for answer, now in zip(answers, found, strict=True)
        if now is None or answer.gap(now) > tolerance or answer.has_turned(now)
    ]


def _from_the_server(
    classifier: ChatClassifier, examples: list[Example], watch: Watch
) -> Iterator[Prediction | None]:
    head = classifier.output_head
    for labels, alike in groupby(examples, lambda each: each.labels):
        found = watch.call(classifier.uncached().answers, list(alike))
        for logits, given in zip(*found, strict=True):
            has_label = not np.isnan(logits).any()
            yield Prediction.of(labels, head.log_probs(logits), head, given) if has_label else None


def require_repeatable(
    classifier: Classifier, answers: Sequence[Answer], watch: Watch, times: int = 2
) -> None:
    """
    Raises if the answers were chance. A local model that is random ends the run, since any other
    answer may be chance too. A server's scores always waver, so there only a label must repeat.
    """
    for _ in range(times if answers else 0):
        for answer, now in unrepeated(classifier, answers, watch):
            if not is_on_a_server(classifier):
                watch.call(require_steady, classifier, answer.example, _TIMES_ALONE)
            elif now and answer.has_turned(now):
                raise MiceError(
                    f'the server gives "{clipped(answer.example.text, 60)}" another label when it '
                    "is asked again, so a flip would be chance. Turn off the model's sampling."
                )
