from collections import Counter
from collections.abc import Sequence
from random import Random

from mice_allennlp.remedies.remedy import Remedy, Training
from mice_allennlp.tasks.case import Case


@Remedy.register("reweight")
class Reweight(Remedy):
    """
    Weighs the rows so that having a cue says nothing about the label. A row's
    weight is how often it is drawn, so that any trainer can take them. Registered as `reweight`.

    # Parameters

    most : the most copies of one row.
    """

    description = "draw the rows so that the cues go with every label alike"

    def __init__(self, most: int = 10) -> None:
        self.most = most

    def apply(self, training: Training, rng: Random) -> Sequence[Case] | None:
        rows = training.rows
        held = [tuple(bool(cue.spans(row.example.text)) for cue in training.cues) for row in rows]
        cells = [(has, row.gold) for has, row in zip(held, rows, strict=True)]
        by_cues, by_label, by_both = Counter(held), Counter(x.gold for x in rows), Counter(cells)
        found: list[Case] = []
        for row, (has, gold) in zip(rows, cells, strict=True):
            weight = by_cues[has] * by_label[gold] / len(rows) / by_both[has, gold]
            found += [row] * int(min(weight, self.most) + rng.random())
        keeps_every_label = {row.gold for row in found} == by_label.keys()
        return found if len(by_cues) > 1 and keeps_every_label else None
