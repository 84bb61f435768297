"""Proving a model before any long work: an explanation of the wrong model is worse than none."""

import copy
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from math import isclose

import numpy as np

from mice_allennlp.classifiers.classifier import Classifier, OwnAnswer, Target, probe_value
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.classifiers.scorer import Scorer
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.files.json_values import clipped
from mice_allennlp.messages.errors import MiceError, describe, quoted
from mice_allennlp.tasks import Example
from mice_allennlp.tasks.multiple_choice import OPTION_KEYS
from mice_allennlp.tasks.task import characters

logger = logging.getLogger(__name__)

ROWS_CHECKED = 4
GIVE_A_FUNCTION = (
    "In its place, give a function that calls it on a list of texts and returns their "
    "probabilities or labels."
)
_MOST_CHARACTERS = 20_000
_LONGER_TEXT = (
    "Here is a longer one, so that the first is padded when both are scored in a batch, as "
    "the edits of one row are. It was a good day, and nobody had anything bad to say about it."
)
# In log-probability, above a floor where it means nothing. Rounding moves a score by less.
_REPEATED, _BATCHED, _FLOOR = 0.01, 0.05, -12.0


class WrongAnswers(MiceError):
    """Our answers are not the model's own. That ends the whole run, and not just one row."""


def checked(classifier: Classifier) -> Classifier:
    """
    Refuses a model whose answers to a made-up row would be wrong. Returns it, or if its
    gradients fail, a copy that does without them.
    """
    # A function or a class of the user's may know only the user's own rows.
    with _passing_failures(but=MiceError):
        example = _made_up_row(classifier)
        if classifier.may_abstain:  # A made-up text may have no label, but the server must answer.
            classifier.logits([example])
            return classifier
        _check_on(classifier, example)
        if classifier.has_gradients and (cause := _gradient_fault(classifier.stand_in(), example)):
            logger.warning("The predictor's gradients fail (%s), so occlusion ranks words.", cause)
            classifier = copy.copy(classifier)
            classifier.has_gradients = False
    return classifier


def check_on_rows(classifier: Classifier, examples: Iterable[Example], timeout: float = 0) -> None:
    """As `checked`, on the first few of the user's rows. A chat model's reply is its own."""
    usable = (e for e in examples if e.text.strip() and characters(e) <= _MOST_CHARACTERS)
    for example in islice(usable, 0 if classifier.may_abstain else ROWS_CHECKED):
        with _passing_failures(but=WrongAnswers):  # The row's own record will tell.
            Watch(timeout, may_hang=True).call(_check_on, classifier, example)


def checked_prediction(scorer: Scorer, text: str) -> Prediction:
    """Raises, if the user's own object answers otherwise than we do with its parts."""
    own = scorer.watch.call(_own_answer, scorer.classifier, scorer.example.with_text(text))
    if _differences(own, scorer.prediction(text)):
        scorer.confirmed(text)  # A batch may be the cause.
    ours = scorer.prediction(text)
    if differences := _differences(own, ours):
        raise WrongAnswers(
            f'for "{clipped(text, 60)}", the predictor\'s own call gives {differences[0]}. '
            f"So its call does something more, such as cleaning the text. {GIVE_A_FUNCTION}"
        )
    return ours


def _own_answer(classifier: Classifier, example: Example) -> OwnAnswer:
    with _passing_failures(but=MiceError):  # A pipeline fails on a long text, which we cut.
        if classifier.own_call:
            return classifier.own_call(example)
    return OwnAnswer()


@contextmanager
def _passing_failures(but: type[Exception]) -> Iterator[None]:
    try:
        yield
    except but:
        raise
    except Exception:
        logger.info("The predictor fails on a text, which goes unchecked", exc_info=True)


def _differences(own: OwnAnswer, ours: Prediction) -> list[str]:
    found = [
        f'{p:.3g} for "{label}", and its parts give {ours.probs[label]:.3g}'
        for label, p in own.probs.items()
        if not isclose(_floored(p), _floored(ours.probs[label]), abs_tol=_REPEATED)
    ]
    if own.value is not None and not isclose(own.value, ours.value or 0, abs_tol=1e-3):
        found.append(f"{own.value:.3g}, and its parts give {ours.value:.3g}")
    if own.label is not None and not ours.gives(own.label):
        found.append(f'"{own.label}", and its parts give "{ours.label}"')
    return found


def _made_up_row(classifier: Classifier) -> Example:
    _, keys, labels = classifier.signature(())
    if twice := [name for name, count in Counter(labels).items() if count > 1]:
        raise MiceError(
            f"the predictor has two labels named {quoted(twice)}, which could not be told apart. "
            "Give each a name of its own, in its labels or its config's id2label."
        )
    key = next(key for key in keys if key not in OPTION_KEYS)
    return Example({each: probe_value(each) for each in keys}, key, key, tuple(labels or "012"))


def require_steady(classifier: Classifier, example: Example, times: int = 2) -> np.ndarray:
    """The example's scores, which must be the same each time that it is scored alone."""
    first = _scores(classifier, [example])[0]
    for again in (_scores(classifier, [example])[0] for _ in range(times - 1)):
        if np.abs(first - again).max() > _REPEATED:
            label = np.abs(first - again).argmax()
            raise WrongAnswers(
                "the predictor gives one text other scores each time "
                f"({np.exp(first[label]):.3g} for a label, then {np.exp(again[label]):.3g}, for "
                f'"{clipped(example.text, 60)}"), so a flip would be chance. Turn off its '
                "dropout and sampling, as with model.eval(), or fix its seed."
            )
    return first


def _check_on(classifier: Classifier, example: Example) -> None:
    first = require_steady(classifier, example)
    if classifier.own_call:
        checked_prediction(Scorer(classifier, example), example.text)
    if (batching := classifier.stand_in()) is not classifier:
        (first,) = _scores(batching, [example])
    if classifier.batcher.size > 1 and (cause := _batch_fault(batching, example, first)):
        logger.warning("The predictor %s, so texts are scored one at a time.", cause)
        classifier.batcher.size = 1


def _scores(classifier: Classifier, examples: list[Example]) -> np.ndarray:
    logits = np.asarray(classifier.logits(examples), dtype=float)
    if not np.isfinite(logits.max(-1)).all():
        raise MiceError(
            "the predictor's scores for a plain text are not finite (NaN or infinity). "
            "Check its weights, and load it in float32 if it overflows in float16."
        )
    return np.maximum(classifier.output_head.log_probs(logits), _FLOOR)


def _floored(probability: float) -> float:
    return float(np.log(max(probability, np.exp(_FLOOR))))


def _batch_fault(classifier: Classifier, example: Example, alone: np.ndarray) -> str | None:
    longer = example.with_text(f"{_LONGER_TEXT} {example.text}")
    try:
        batched = _scores(classifier, [longer, example])
    except Exception as error:
        return f"fails on a batch ({describe(error)})"
    moved = np.abs(batched[1] - alone).max() > _BATCHED
    return "scores a text otherwise in a batch than alone" if moved else None


def _gradient_fault(classifier: Classifier, example: Example) -> str | None:
    try:
        found = classifier.gradients(example, Target(*example.labels[:2]))
    except Exception as error:
        return describe(error).rstrip(".")
    return None if np.isfinite(found.gradients).all() else "they are not finite"
