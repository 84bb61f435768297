"""The pairs of labels that the model confuses, and the cues that are to blame."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from more_itertools import map_reduce

from mice_allennlp.audits.cues import Tested
from mice_allennlp.audits.survey import Survey
from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.errors import Confusion
from mice_allennlp.trials import recording
from mice_allennlp.trials.trial import ScoredRow

_CUES = 5


def confusions(
    survey: Survey, cues: Sequence[Tested]
) -> Iterator[tuple[Confusion, list[Explanation]]]:
    """Each with a record for every row: those that a cue's removal fixes, then the surest."""
    errors = ((pair, row) for row in survey.errors for pair in row.errors)
    by_pair = map_reduce(errors, itemgetter(0), itemgetter(1))
    for (gold, predicted), rows in sorted(by_pair.items(), key=lambda e: (-len(e[1]), e[0])):
        own = (cue for cue in cues if cue.finding.label == predicted and not cue.finding.is_minor)
        fixing = [(cue.finding, fixes) for cue in own if (fixes := cue.fixes(gold))]
        # Any error goes if enough of its reasons are taken out, which blames none of them.
        fixing = sorted(fixing, key=lambda e: (e[0].kind == "reason", -len(e[1])))[:_CUES]
        fixed: dict[int, Explanation] = {}
        for result in (result for _, fixes in fixing for result in fixes):
            fixed.setdefault(result.row.index, result.record)
        surest = sorted(rows, key=lambda row: -row.probability(predicted))
        others = [unedited(row, gold, predicted) for row in surest if row.index not in fixed]
        confusion = Confusion(
            gold=gold,
            predicted=predicted,
            rows=len(rows),
            cues=[cue.text for cue, _ in fixing],
            fixed_by={cue.text: len(fixes) for cue, fixes in fixing},
            fixed=len(fixed),
            tried=len(rows),
            command=next((cue.command for cue, _ in fixing if cue.kind != "reason"), None),
        )
        yield confusion, [*fixed.values(), *others]


def unedited(row: ScoredRow, gold: str, predicted: str) -> Explanation:
    record = recording.with_contrast(row.record(), gold, row.gold_labels)
    return replace(
        record, message=f'the model gives "{predicted}", and the gold label is "{gold}".'
    )
