"""Scoring the texts of many rows, in full batches."""

import copy
from collections import defaultdict
from collections.abc import Sequence

from mice_allennlp.classifiers.classifier import Classifier
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.classifiers.scorer import Scorer, of_any_rows
from mice_allennlp.classifiers.self_check import checked_prediction
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.tasks import Example

# A batch's padding moves a label's lead by far less.
_CLOSE = 0.02


def predictions(
    classifier: Classifier, examples: Sequence[Example], watch: Watch | None = None
) -> list[Prediction]:
    """From the model itself. A text that is close to a decision is scored again alone."""
    if classifier.takes_any_rows and classifier.batcher.size > 1:
        return of_any_rows(classifier, examples, watch or Watch())
    classifier = copy.copy(classifier)
    classifier.screening = False
    # A classifier takes variants of one row together: those whose other inputs are the same.
    groups = defaultdict(list)
    for position, example in enumerate(examples):
        groups[repr(example.with_text("").all_inputs)].append(position)
    found = {}
    for positions in groups.values():
        scorer = Scorer(classifier, examples[positions[0]], watch=watch)
        texts = [examples[position].text for position in positions]
        scorer.log_probs(texts)
        for position, text in zip(positions, texts, strict=True):
            batched = scorer.prediction(text)
            if _is_close(batched):
                scorer.confirmed(text)
            found[position] = (
                scorer.prediction(text)
                if classifier.own_call_is_stock
                else checked_prediction(scorer, text)
            )
    return [found[position] for position in range(len(examples))]


def _is_close(answer: Prediction) -> bool:
    """Among many labels, every probability may be small, and so is what padding does to it."""
    scale = 1 if answer.head.thresholds else min(1, 2 * max(answer.probs.values()))
    return any(abs(answer.lead(label)) < _CLOSE * scale for label in answer.given)
