"""Testing candidates by intervention, on rows that had no say in choosing them."""

from dataclasses import dataclass, field
from itertools import islice
from statistics import fmean
from typing import Any

from mice_allennlp.audits.screening import Candidate
from mice_allennlp.audits.survey import Scored, Survey
from mice_allennlp.audits.trials import LEAST_EFFECT, Trial, effect, push, tried
from mice_allennlp.probes import Variant
from mice_allennlp.probes.cue import PUT_IN, TAKEN_OUT, Cue

# A cue that shows nothing on this share of its rows gets no more of them.
_FIRST_LOOK = 1 / 3
_CONFUSIONS_WITH_A_CUE = 10


@dataclass
class Tested:
    candidate: Candidate
    trials: list[Trial]
    figures: dict[str, Any]
    on_errors: list[Trial] = field(default_factory=list)  # with the cue taken out

    def fixes(self, gold: str | None = None) -> list[Trial]:
        """Of the errors toward the cue's label: all, or those with one gold label."""
        return [
            trial
            for trial in self.on_errors
            for right, given in trial.row.errors
            if given == self.candidate.label and gold in (None, right) and trial.after.gives(right)
        ]


def chosen(survey: Survey, candidates: list[Candidate], count: int) -> list[Candidate]:
    """
    The most promising, with a quarter of the places at most for reasons. Each of the largest
    confusions gets its likeliest cue, of any kind.
    """
    first = [each for each in candidates if each.cue.is_pattern][: count // 3]
    for pair, _ in survey.confusions.most_common(min(_CONFUSIONS_WITH_A_CUE, count // 4)):
        blame = [
            (each.promise * sum(pair in row.errors for row in each.rows) / len(each.rows), -i)
            for i, each in enumerate(candidates)
            if each.label == pair[1] and not each.cue.is_pattern
        ]
        if blame and max(blame)[0]:
            first.append(candidates[-max(blame)[1]])
    surplus = [each for each in candidates if each.kind == "reason"][max(1, count // 4) :]
    rest = [each for each in candidates if each not in surplus]
    return list(dict.fromkeys(first + rest))[:count]


def test(survey: Survey, candidate: Candidate, rows: int, cues_tried: int) -> Tested | None:
    """
    Takes the cue out of up to a third of `rows`, and puts it into the rest. Those are of every
    label: among rows of another label alone, any word that made the model less sure would pass.
    Stopping early for lack of an effect can only lose findings, so the intervals still hold.
    """
    model, cue, label = survey.model, candidate.cue, candidate.label
    usable = [row for row in survey.testing if row.knows(label)]
    # A pattern's words differ from row to row, and those of another label push toward that one.
    holders = [row for row in usable if row.answer.gives(label)] if cue.is_pattern else usable
    out = _changes(cue, TAKEN_OUT, holders, rows // 3)
    into = _changes(cue, PUT_IN, usable, rows - len(out))
    if not into:
        out = _changes(cue, TAKEN_OUT, holders, rows)
    cuts = [max(4, int(len(half) * _FIRST_LOOK)) for half in (out, into)]
    trials = tried(model, out[: cuts[0]] + into[: cuts[1]], "cue")
    if not trials or fmean(push(each.record, label) for each in trials) < LEAST_EFFECT / 2:
        return None
    trials += tried(model, out[cuts[0] :] + into[cuts[1] :], "cue")
    return Tested(candidate, trials, effect([each.record for each in trials], label, cues_tried))


def on_errors(survey: Survey, candidate: Candidate, most: int) -> list[Trial]:
    rows = [r for r in survey.errors if any(given == candidate.label for _, given in r.errors)]
    return tried(survey.model, _changes(candidate.cue, TAKEN_OUT, rows, most), "cue")


def without(survey: Survey, cue: Cue, most: int) -> dict[str, int | None]:
    """What the model does without a pattern, in rows of every label."""
    trials = tried(survey.model, _changes(cue, TAKEN_OUT, survey.testing, most), "cue")
    labelled = [each for each in trials if each.row.gold]
    before = sum(not each.row.errors for each in labelled)
    after = sum(all(map(each.after.gives, each.row.gold)) for each in labelled)
    return {
        "rows": len(trials),
        "changed": sum(each.record.flipped for each in trials),
        "right_before": before if labelled else None,
        "right_after": after if labelled else None,
    }


def _changes(cue: Cue, group: str, rows: list[Scored], most: int) -> list[tuple[Scored, Variant]]:
    change = cue.taken_out if group == TAKEN_OUT else cue.put_in
    made = ((row, Variant(edit, group, cue.text)) for row in rows if (edit := change(row.text)))
    return list(islice(made, most))
