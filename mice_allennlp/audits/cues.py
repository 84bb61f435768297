"""Testing candidates by intervention, on rows whose answers had no say in choosing them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import fmean

from mice_allennlp.audits.candidate import Candidate
from mice_allennlp.audits.survey import Survey
from mice_allennlp.findings.cues import (
    CUE,
    LEAST_EFFECT,
    PUT_IN,
    TAKEN_OUT,
    CueFinding,
    Without,
    flip,
    measured,
    push,
)
from mice_allennlp.findings.finding import EXAMPLES
from mice_allennlp.findings.intervals import share_interval
from mice_allennlp.probes import Variant
from mice_allennlp.probes.cue import Cue
from mice_allennlp.reports.progress import tracked
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.recording import MAX_ROW_CHARACTERS
from mice_allennlp.trials.trial import Result, ScoredRow, Trial

# A cue that shows nothing on this share of its rows gets no more of them.
_FIRST_LOOK = 1 / 3


@dataclass
class Tested:
    candidate: Candidate
    finding: CueFinding
    results: list[Result]
    on_errors: list[Result] = field(default_factory=list)  # with the cue taken out

    def fixes(self, gold: str | None = None) -> list[Result]:
        """Of the errors toward the cue's label: all, or those with one gold label."""
        return [
            result
            for result in self.on_errors
            if any(given == self.finding.label and gold in (None, x) for x, given in result.fixed)
        ]


def test(survey: Survey, candidate: Candidate, rows: int, cues_tried: int) -> Tested | None:
    """
    Takes the cue out of up to a third of `rows`, and puts it into the rest. Those are of every
    label: among rows of another label alone, any word that made the model less sure would pass.
    """
    scoring, cue, label = survey.scoring, candidate.cue, candidate.label
    usable = [row for row in survey.testing if row.knows(label)]
    # A pattern's words differ from row to row, and those of another label push toward that one.
    holders = [row for row in usable if row.answer.gives(label)] if cue.is_pattern else usable
    out = trials(cue, TAKEN_OUT, holders, rows // 3)
    into = trials(cue, PUT_IN, usable, rows - len(out))
    if not into:
        out = trials(cue, TAKEN_OUT, holders, rows)
    cuts = [max(4, int(len(half) * _FIRST_LOOK)) for half in (out, into)]
    if not (results := scoring.results(out[: cuts[0]] + into[: cuts[1]])):
        return None
    shown = fmean(push(each.record, label) + flip(each.record, label) for each in results)
    if shown < LEAST_EFFECT / 2 and candidate.basis != "user":
        return None
    results += scoring.results(out[cuts[0] :] + into[cuts[1] :])
    finding = CueFinding(
        text=cue.text,
        label=label,
        kind=candidate.kind,
        basis=candidate.basis,
        form=cue.form,  # type: ignore[arg-type]
        members=cue.members if cue.form == "family" else [],
        where=candidate.where,
        instances=[x.partition("\n")[0] for x in cue.instances[:EXAMPLES] if cue.is_pattern],
    )
    return Tested(candidate, measured(finding, [r.record for r in results], cues_tried), results)


def without(survey: Survey, candidate: Candidate, most: int) -> Without | None:
    """What the model does without a cue, in rows of every label."""
    made = trials(candidate.cue, TAKEN_OUT, survey.testing, most)
    if not (results := survey.scoring.results(made)):
        return None
    changed = sum(each.record.flipped for each in results)
    if not (labelled := [each for each in results if each.row.gold]):
        return Without(len(results), changed, None, None)
    before = sum(not each.row.errors for each in labelled)
    after = sum(all(map(each.answer.gives, each.row.gold)) for each in labelled)
    return Without(len(results), changed, before, after)


def count(survey: Survey, found: Sequence[Tested]) -> None:
    """Fills in how many rows have each cue, by gold label: of all audited and training rows."""
    sizes: Counter[str] = Counter()
    audited, trained_on = ([Counter[str]() for _ in found] for _ in range(2))
    for case in tracked("Counting cues", survey.cases):
        sizes.update(case.gold)
        for i in _held(found, case):
            found[i].finding.rows += 1
            audited[i].update(case.gold)
    training = survey.training.cases if survey.training else ()
    for case in tracked("Counting cues in the training rows", training):
        for i in _held(found, case):
            trained_on[i].update(case.gold)
    for each, own, learned in zip(found, audited, trained_on, strict=True):
        cue = each.finding
        cue.gold_rows = dict(own.most_common())
        cue.train_rows = dict(learned.most_common()) if survey.training else None
        if own and cue.kind != "reason":
            least, _ = share_interval(own[cue.label] / own.total(), own.total())
            cue.is_shared = least > sizes[cue.label] / sizes.total()


def _held(found: Sequence[Tested], case: Case) -> list[int]:
    text = case.example.text[:MAX_ROW_CHARACTERS]
    return [i for i, each in enumerate(found) if each.candidate.cue.spans(text)]


def trials(cue: Cue, group: str, rows: Iterable[ScoredRow], most: int) -> list[Trial]:
    change = cue.taken_out if group == TAKEN_OUT else cue.put_in
    edits = ((row, edit) for row in rows if (edit := change(row.text)))
    made = (Trial(row, Variant(edit, group, cue.text), CUE) for row, edit in edits)
    return list(islice(made, most))
