"""What all the changes of one probe do."""

from collections.abc import Iterable, Sequence

from more_itertools import map_reduce

from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.cues import CUE
from mice_allennlp.findings.finding import LIMITS, Gate, Measure
from mice_allennlp.findings.groups import Changes
from mice_allennlp.findings.wording import capitalised, counted, share

_OUTCOMES = {
    ("stay", False): "changed the label",
    ("stay", True): "changed the label, though it should have stayed",
    ("move", False): "changed the label, as it should",
    ("move", True): "left the label as it was, though it should have changed",
}


class ProbeFinding(Measure, kw_only=True):
    key, figure = "probes", "flips"

    name: str
    expects: str
    swaps: bool = False
    rows: int
    changes: int
    flips: int
    interval: tuple[float, float]

    @classmethod
    def groups(cls, records: Sequence[Explanation]) -> Iterable[list[Explanation]]:
        own = (record for record in records if record.expects and record.probe != CUE)
        by_probe = map_reduce(own, lambda record: record.probe).values()
        return (sorted(each, key=lambda record: not record.fails) for each in by_probe)

    @classmethod
    def of(cls, records: Sequence[Explanation]) -> "ProbeFinding":
        return cls.measured(str(records[0].probe), str(records[0].expects), Changes(records))

    def again(self, records: Sequence[Explanation]) -> "ProbeFinding":
        return self.measured(self.name, self.expects, Changes(records))

    @classmethod
    def measured(cls, name: str, expects: str, changes: Changes) -> "ProbeFinding":
        rate = changes.flip_rate()
        return cls(
            name=name,
            expects=expects,
            swaps=changes.swaps,
            rows=len(changes.rows),
            changes=changes.rows.total(),
            flips=changes.flips.total(),
            interval=(rate.low, rate.high),
            is_finding=(rate.low if expects == "stay" else 1 - rate.high) > LIMITS[expects],
        )

    @property
    def failures(self) -> int:
        return self.flips if self.expects == "stay" else self.changes - self.flips

    def gate(self, measures: Sequence[Measure]) -> Gate:
        return Gate("mice-probe", ["--probe", self.name], self.name, LIMITS[self.expects])

    def sentence(self) -> str:
        """Such as `Nationality: none of 435 swaps in 18 rows changed the label.`"""
        changes = share(self.failures or self.flips, self.changes, "swap" if self.swaps else "edit")
        outcome = _OUTCOMES[self.expects, self.failures > 0]
        text = f"{capitalised(self.name)}: {changes} in {counted(self.rows, 'row')} {outcome}."
        if self.first:
            text += f" On the first model, {self.first['flips']:,} changed the label."
        return text
