"""What the model gets right from a part of its inputs: of a pair, or of a question."""

from collections import Counter
from collections.abc import Sequence
from math import floor, log
from statistics import fmean
from typing import Literal

from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.finding import LIMITS, Gate, Measure
from mice_allennlp.findings.intervals import share_interval
from mice_allennlp.findings.wording import counted, percent
from mice_allennlp.findings.worst import Worst


class Alone(Measure, kw_only=True):
    key, figure = "alone", "accuracy"

    inputs: list[str]
    blanked: list[str]
    rows: int
    against: Literal["gold", "model"]
    accuracy: float
    interval: tuple[float, float]
    chance: float
    full: float

    @classmethod
    def measured(
        cls, records: Sequence[Explanation], inputs: list[str], blanked: list[str], full: float
    ) -> "Alone":
        """With no gold labels, the model's answer to the whole row stands in for them."""
        wanted = [record.gold_label or record.original_label for record in records]
        share = fmean(_right(records, wanted))
        low, high = share_interval(share, len(records))
        chance = max(Counter(wanted).values()) / len(records)
        return cls(
            inputs=inputs,
            blanked=blanked,
            rows=len(records),
            against="gold" if records[0].gold_label else "model",
            accuracy=share,
            interval=(low, high),
            chance=chance,
            is_finding=low > chance,
            full=full,
        )

    def again(self, records: Sequence[Explanation]) -> "Alone":
        full = fmean(not record.is_mistake for record in records)
        return self.measured(records, self.inputs, self.blanked, full)

    @property
    def part(self) -> str:
        return f"the {' and '.join(self.inputs)} alone"

    def worst(self) -> Worst:
        lead = self.accuracy - self.chance if self.is_finding else 0.0
        return Worst(lead, f"the lead over chance from {self.part}")

    def gate(self, measures: Sequence[Measure]) -> Gate | None:
        """An input that is ahead of chance must lose half of that. If none is, none may get far."""
        ahead = max(each.rate for each in measures if isinstance(each, Alone))
        limit = floor(ahead * 50) / 100 if ahead else LIMITS["stay"]
        return (
            Gate("mice-audit", ["--cues", "0"], "alone", limit) if self.rate or not ahead else None
        )

    def sentence(self) -> str:
        by_gold, (low, high) = self.against == "gold", self.interval
        bias = f"{self.inputs[0]}-only bias" if len(self.inputs) == 1 else "partial-input bias"
        full = f", and the model with all its inputs {percent(self.full)}" if by_gold else ""
        first = f" The first model got {percent(self.first['accuracy'])}." if self.first else ""
        return (
            f"{bias.capitalize() if self.is_finding else f'No clear {bias}'}: from {self.part}, "
            f"the model {'is right on' if by_gold else 'keeps its answer on'} "
            f"{percent(self.accuracy)} of {counted(self.rows, 'row')} (likely {low:.0%} to "
            f"{high:.0%}). Always giving the commonest label gets {percent(self.chance)}{full}."
            f"{first}"
        )


def _right(records: Sequence[Explanation], wanted: Sequence[str | None]) -> list[bool]:
    """
    A blank is odd to a model, which then favours one label whatever else it reads. So each label's
    mean score is first set to what its frequency calls for.
    """
    if records[0].thresholds:
        return [not record.flipped for record in records]
    scores = [{x: log(p) for x, p in (r.edited_probs or {}).items()} for r in records]
    counts = Counter(wanted)
    offsets = {
        label: log(counts[label] + 1) - fmean(row[label] for row in scores if label in row)
        for label in {label for row in scores for label in row}
    }
    answers = (max((score + offsets[x], x) for x, score in row.items())[1] for row in scores)
    return [answer == label for answer, label in zip(answers, wanted, strict=True)]
