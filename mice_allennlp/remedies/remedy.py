from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from allennlp.common import Registrable

from mice_allennlp.explainer import Explainer
from mice_allennlp.probes.cue import Cue
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.answers import Answers


class Training(NamedTuple):
    """
    What a remedy works on: the labelled training `rows`, and the `cues` to train away. `explainer`
    loads one for the user's model, and what is put in `kept` outlasts a run that is stopped.
    """

    rows: Sequence[Case]
    cues: Sequence[Cue]
    explainer: Callable[[], Explainer]
    kept: Answers


class Remedy(Registrable):
    """Turns training rows into better ones. A subclass needs only `apply`."""

    # What it does, to follow "The remedy was to".
    description = "apply a remedy of your own"
    is_slow = False  # If so, its rows are kept even if it loses.

    def check(self, rows: Sequence[Case], explainer: Callable[[], Explainer]) -> None:
        """Raises a `MiceError` if it cannot work on these. It is called before any long work."""

    def apply(self, training: Training, rng: Random) -> Sequence[Case] | None:
        """The rows to train on, or `None` if it has nothing to change."""
        raise NotImplementedError


def with_text(case: Case, text: str) -> Case:
    row = {**case.row, case.example.field: text}
    return replace(case, row=row, example=case.example.with_text(text))
