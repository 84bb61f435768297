from collections.abc import Iterable, Sequence
from random import Random

from mice_allennlp.probes.cue import Cue
from mice_allennlp.remedies.remedy import Remedy, Training, with_text
from mice_allennlp.tasks.case import Case


@Remedy.register("remove")
class Remove(Remedy):
    """Takes the cues out of every row. Registered as `remove`."""

    description = "take the cues out of the training rows"

    def apply(self, training: Training, rng: Random) -> Sequence[Case] | None:
        rows = without(training.cues, training.rows)
        return None if rows == training.rows else rows


def without(cues: Sequence[Cue], rows: Iterable[Case]) -> list[Case]:
    found = []
    for row in rows:
        for cue in cues:
            if edit := cue.taken_out(row.example.text):
                row = with_text(row, edit.text)
        found.append(row)
    return found
