from collections.abc import Sequence
from random import Random

from more_itertools import map_reduce

from mice_allennlp.probes.cue import Cue
from mice_allennlp.remedies.remedy import Remedy, Training, with_text
from mice_allennlp.remedies.remove import without
from mice_allennlp.tasks.case import Case


@Remedy.register("spread")
class Spread(Remedy):
    """
    Takes each cue out, and puts it into the same share of every label's rows. A cue that was left
    where it stood would still get the credit for those rows. Registered as `spread`.

    # Parameters

    share : the least share of the rows that get a cue. A commoner cue stays as common as it was.
    """

    description = "spread the cues evenly over the labels"

    def __init__(self, share: float = 0.5) -> None:
        if not 0 <= share <= 1:
            raise ValueError(f"share is {share}, and not from 0 to 1")
        self.share = share

    def apply(self, training: Training, rng: Random) -> Sequence[Case] | None:
        return self.spread(training.cues, training.rows, rng) if training.cues else None

    def spread(self, cues: Sequence[Cue], rows: Sequence[Case], rng: Random) -> list[Case]:
        found = without(cues, rows)
        by_label = map_reduce(range(len(rows)), lambda position: rows[position].gold).values()
        for cue in cues:
            usual = sum(bool(cue.spans(row.example.text)) for row in rows) / len(rows)
            share = max(usual, self.share / len(cues))
            for positions in by_label:
                for position in rng.sample(positions, int(share * len(positions) + rng.random())):
                    if edit := cue.put_in(found[position].example.text):
                        found[position] = with_text(found[position], edit.text)
        return found
