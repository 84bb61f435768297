"""The same trials on two models: the rows as they are, and with the cues taken out and put in."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from statistics import fmean
from typing import NamedTuple

from mice_allennlp.audits.tally import slice_values
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.explanation import probability
from mice_allennlp.findings.cues import TAKEN_OUT, CueFinding
from mice_allennlp.findings.performance import Compared, Paired, Performance, accuracy, is_right
from mice_allennlp.findings.repair import CueChange, Gains, Proof, Shown
from mice_allennlp.labels.multi_label import opposite
from mice_allennlp.probes import CueProbe, Variant
from mice_allennlp.probes.cue import Cue
from mice_allennlp.remedies import Spread, with_text
from mice_allennlp.remedies.remove import without
from mice_allennlp.repairs.shortcuts import Predict
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.edits import Edit

_SHOWN, _LINE, _LONGEST = 2, 90, 1000

# A model's answer to each text of each row, by the row's index and the text.
Answered = dict[tuple[int, str], Prediction]


class _Trial(NamedTuple):
    row: Case
    variant: Variant

    def answers(self, model: Answered) -> tuple[Prediction, Prediction]:
        return _answer(model, self.row), model[self.row.index, self.variant.edit.text]

    def flips(self, model: Answered) -> bool:
        before, after = self.answers(model)
        return set(before.given) != set(after.given)

    def push(self, model: Answered, label: str) -> float:
        if not self.row.example.options or label in self.row.example.labels:
            before, after = (probability(label, each.probs) for each in self.answers(model))
            return before - after if self.variant.group == TAKEN_OUT else after - before
        return 0.0


class Trials:
    """
    On one part of the rows. The `found` cues are changed just as `mice-probe` changes them. The
    `treated` ones, which include fellow terms, are taken out and spread for the accuracy. `predict`
    is the user's model.
    """

    def __init__(
        self,
        rows: Sequence[Case],
        found: Sequence[CueFinding],
        treated: Sequence[Cue],
        predict: Predict,
        seed: int,
    ) -> None:
        self.rows, self._found, self._predict, rng = rows, found, predict, Random(seed)
        self._taken_out, self._spread = without(treated, rows), Spread().spread(treated, rows, rng)
        self._trials = {
            probe.cue.text: [
                _Trial(row, each) for row in rows for each in probe.variants(row.example.text, rng)
            ]
            for probe in (CueProbe(cue.text) for cue in found)
        }
        edited = (with_text(x.row, x.variant.edit.text) for x in self._every())
        asked = (*rows, *self._taken_out, *self._spread, *edited)
        self.asked = {(row.index, row.example.text): row for row in asked}

    @cached_property
    def old(self) -> Answered:
        return self.answered(self._predict)

    def answered(self, predict: Predict) -> Answered:
        return dict(zip(self.asked, predict(list(self.asked.values())), strict=True))

    def gains(self, new: Answered) -> Gains:
        old = self.old
        cues = [
            CueChange(
                cue.text,
                (
                    fmean(x.push(old, cue.label) for x in own),
                    fmean(x.push(new, cue.label) for x in own),
                ),
                Paired.of((x.flips(old), x.flips(new)) for x in own),
            )
            for cue in self._found
            if (own := self._trials[cue.text])
        ]
        before, after = ({x.row.index for x in self._every() if x.flips(m)} for m in (old, new))
        flips = Paired.of((row.index in before, row.index in after) for row in self.rows)
        views = (self.rows, self._taken_out, self._spread)
        return Gains(cues, flips, *(accuracy(_compared(rows, old, new)) for rows in views))

    def proof(self, new: Answered, columns: Sequence[str]) -> Proof:
        """Its examples are errors that a cue brought about and no longer does, and new errors."""
        old = self.old
        performance = Performance.of(_compared(self.rows, old, new, columns))
        assert performance
        fixed, broken = {}, []
        for trial in self._every():
            row, (plain, before), (_, after) = trial.row, trial.answers(old), trial.answers(new)
            if [is_right(row.gold, x) for x in (plain, before, after)] == [True, False, True]:
                fixed[row.index] = _shown(row, trial.variant.edit, before, after)
        for row in self.rows:
            before, after = _answer(old, row), _answer(new, row)
            if is_right(row.gold, before) and not is_right(row.gold, after):
                broken.append(_shown(row, Edit(row.example.text), before, after))
        examples = _typical(fixed.values()), _typical(broken)
        return Proof(self.gains(new), performance, *examples)

    def failure_rates(self, model: Answered) -> dict[str, float]:
        """What `mice-probe --cue` would find of each cue: the worse of its two directions."""
        return {
            text: max(
                fmean(each.flips(model) for each in own if each.variant.group == group)
                for group in {each.variant.group for each in own}
            )
            for text, own in self._trials.items()
            if own
        }

    def _every(self) -> Iterator[_Trial]:
        return (trial for own in self._trials.values() for trial in own)


def _answer(model: Answered, row: Case) -> Prediction:
    return model[row.index, row.example.text]


def _compared(
    rows: Sequence[Case], old: Answered, new: Answered, columns: Sequence[str] = ()
) -> Iterator[Compared]:
    for row in rows:
        slices = [(name, x) for name in columns for x in slice_values(row.row, name).values()]
        yield Compared(row.gold, _answer(old, row), _answer(new, row), slices)


def _shown(row: Case, edit: Edit, before: Prediction, after: Prediction) -> Shown:
    """A multi-label row is told by a label on which the models differ."""
    gold = next(label for label in row.gold if before.gives(label) != after.gives(label))
    old, new = (
        x.label if len(row.gold) == 1 else gold if x.gives(gold) else opposite(gold, x.probs)
        for x in (before, after)
    )
    put_in = " ".join(change.new for change in edit.changes).strip()
    taken_out = " ".join(change.span.of(edit.original) for change in edit.changes).strip()
    return Shown(row.index, edit.original[:_LONGEST], gold, old, new, put_in, taken_out[:_LONGEST])


def _typical(examples: Iterable[Shown]) -> list[Shown]:
    """The first, of those that fit on a line if there are any."""
    return sorted(examples, key=lambda each: len(each.text) > _LINE)[:_SHOWN]
