"""What both kinds of Stage 1 share: the rows that they learn from."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

from mice_allennlp.classifiers import Classifier
from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.jobs.selection import Selection
from mice_allennlp.messages.errors import at
from mice_allennlp.tasks import Example, Task
from mice_allennlp.trials.recording import refusal


@dataclass
class Stage1:
    settings: Settings
    classifier: Classifier
    task: Task
    explained: Selection
    train: Selection | None

    def draw(self, fewest: int, most: int, gold: bool = False) -> None:
        """
        Takes `examples`, and if asked their `gold` labels, from `train`; or else from the rows that
        are not explained, unless those are too few.
        """

        def usable(source: Iterable[PlacedRow]) -> Iterator[tuple[Example, str | None]]:
            for place, row in source:
                with at(place):
                    example = self.task.example(row)
                    label = self.task.gold_label(row, example) if gold else None
                if not refusal(example):
                    yield example, label

        def sample(source: Iterable[PlacedRow]) -> list[tuple[Example, str | None]]:
            rng = Random(self.settings.seed)
            return heapq.nsmallest(most, usable(source), key=lambda _: rng.random())

        drawn = sample(self.train.source if self.train else self.explained.others())
        if len(drawn) < fewest and self.train is None:
            drawn = sample(self.explained.source)
        self.examples, self.gold = [each for each, _ in drawn], [label for _, label in drawn]

    def overlap(self) -> int:
        """How many of the rows to explain have the text of an example."""
        texts = {example.text for example in self.examples}
        return sum(case.example.text in texts for case in self.explained.cases(self.task))
