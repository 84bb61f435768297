from collections.abc import Sequence
from random import Random

from mice_allennlp.remedies.remedy import Remedy, Training
from mice_allennlp.tasks.case import Case


@Remedy.register("control")
class Control(Remedy):
    """The rows as they are, to show what refitting alone does. Registered as `control`."""

    description = "refit the training rows as they are"

    def apply(self, training: Training, rng: Random) -> Sequence[Case]:
        return training.rows
