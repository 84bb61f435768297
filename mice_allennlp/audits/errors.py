"""Why the model errs: the labels that it confuses, and the gold labels that look wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from mice_allennlp import recording
from mice_allennlp.audits.cues import Tested
from mice_allennlp.audits.meaning import Meaning
from mice_allennlp.audits.survey import Scored, Survey
from mice_allennlp.audits.trials import LEAST_EFFECT, push
from mice_allennlp.explanation import Explanation

EXAMPLES, _CUES, _MOST_CONFUSIONS, _MOST_DOUBTFUL = 3, 5, 100, 20

Finding = tuple[dict[str, Any], list[Explanation]]


def confusions(survey: Survey, cues: Sequence[Tested]) -> Iterator[Finding]:
    """Each with its clearest examples: those that a cue's removal fixes, then the surest."""
    for (gold, predicted), count in survey.confusions.most_common(_MOST_CONFUSIONS):
        rows = [row for row in survey.errors if (gold, predicted) in row.errors]
        blamed = []
        for cue in (each for each in cues if each.candidate.label == predicted):
            own = [each for each in cue.on_errors if (gold, predicted) in each.row.errors]
            if (pushed := sum(push(each.record, predicted) for each in own)) >= LEAST_EFFECT:
                blamed.append((cue.fixes(gold), pushed, cue.candidate.cue.text))
        blamed = sorted(blamed, key=lambda each: (-len(each[0]), -each[1]))[:_CUES]
        fixed: dict[int, Explanation] = {}
        for fixes, *_ in blamed:
            for trial in sorted(fixes, key=lambda each: -push(each.record, predicted)):
                fixed.setdefault(trial.row.index, trial.record)
        surest = sorted(rows, key=lambda row: -row.probability(predicted))
        others = [row for row in surest if row.index not in fixed][:EXAMPLES]
        shown = [*fixed.values(), *(_unedited(row, gold, predicted) for row in others)]
        figures = {
            "gold": gold,
            "predicted": predicted,
            "rows": count,
            "cues": [text for *_, text in blamed],
            "fixed_by": {text: len(fixes) for fixes, _, text in blamed},
            "fixed": len(fixed),
            "tried": len(rows),
        }
        yield figures, shown[:EXAMPLES]


def doubtful(survey: Survey, cues: Sequence[Tested], meaning: Meaning) -> Iterator[Finding]:
    """
    Errors of which the model is as sure as it is on average where that label is right, as in
    confident learning. A cue that is no reason must not explain the error, and the judge must not
    side with the gold label. A model that gives only labels needs the judge on its side.
    """
    explained = {t.row.index for c in cues if c.candidate.kind != "reason" for t in c.fixes()}
    suspects = []
    for gold, predicted in survey.confusions:
        right = [r.probability(predicted) for r in survey.sample if predicted in r.gold]
        level = max(fmean(right), 0.75) if right else 1.1
        suspects += [
            (row, gold, predicted)
            for row in survey.errors
            if (gold, predicted) in row.errors
            and row.probability(predicted) >= level
            and row.index not in explained
        ]
    suspects.sort(key=lambda each: -each[0].probability(each[2]))
    for row, gold, predicted in suspects[:_MOST_DOUBTFUL]:
        agrees = meaning.sides_with_the_model(row, gold, predicted)
        if agrees or (agrees is None and survey.model.classifier.has_probabilities):
            record = _unedited(row, gold, predicted)
            figures = {"index": row.index, "id": record.id, "gold": gold, "predicted": predicted}
            figures |= {"probability": row.probability(predicted), "judge_agrees": agrees}
            yield figures, [record]


def _unedited(row: Scored, gold: str, predicted: str) -> Explanation:
    record = recording.with_contrast(row.record(), gold, set(row.gold))
    return replace(
        record, message=f'the model gives "{predicted}", and the gold label is "{gold}".'
    )
