from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from allennlp.common import Registrable

from mice_allennlp.components import Config
from mice_allennlp.tasks import Task
from mice_allennlp.tasks.case import Case


class Original(NamedTuple):
    """The user's `Classifier`. `config` holds the settings that it was loaded with."""

    classifier: Any
    task: Task
    config: Config


class Refitter(Registrable):
    """Trains a model of the user's kind on other rows. A subclass needs only `refit`."""

    # If it goes on from the user's weights, they keep what it no longer sees.
    starts_afresh = True

    @classmethod
    def suits(cls, original: Original) -> bool:
        """Whether it is the one for this model, where the user names none."""
        return False

    def check(self, original: Original, rows: Sequence[Case]) -> None:
        """Raises a `MiceError` if it cannot work on these. It is called before any long work."""

    def refit(self, original: Original, rows: Sequence[Case], folder: Path, seed: int) -> Path:
        """Saves the new model in the empty `folder`, and returns it. The user's stays as it is."""
        raise NotImplementedError

    def loading(self, original: Original, model: Path) -> Config:
        """The classifier's settings for what `refit` returned, but for its path."""
        return original.config
