"""What lies behind the model's errors: a cue, or a wrong gold label."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np
from more_itertools import map_reduce, unique_everseen
from sklearn.feature_extraction.text import TfidfVectorizer

from mice_allennlp.audits.cues import Tested
from mice_allennlp.audits.kinds import Kinds
from mice_allennlp.audits.survey import Survey, wording
from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.audit import Confusion, Doubt
from mice_allennlp.findings.cues import CUE, TAKEN_OUT
from mice_allennlp.probes import Variant
from mice_allennlp.probes.cue import Cue
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.identities import identity_terms
from mice_allennlp.trials.recording import with_contrast
from mice_allennlp.trials.trial import ScoredRow, Trial

# Similar rows bear a gold label out if they give it this much more than the model's label.
_BORNE_OUT = 0.4
# How much those rows count in the ranking, beside the model.
_OTHERS = 0.3
# A weaker shortcut tips only errors that were close calls anyway.
_STRONG = 0.15
_RIDGE, _CHARACTERS, _JUDGED, _CUES = 1.0, 2000, 20, 5

_Error = tuple[ScoredRow, str, str]  # with its gold label and the model's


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
        others = [_unedited(row, gold, predicted) for row in surest if row.index not in fixed]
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


def _unedited(row: ScoredRow, gold: str, predicted: str) -> Explanation:
    record = with_contrast(row.record(), gold, row.gold_labels)
    return replace(
        record, message=f'the model gives "{predicted}", and the gold label is "{gold}".'
    )


def doubtful(
    survey: Survey, cues: Sequence[Tested], kinds: Kinds
) -> Iterator[tuple[Doubt, list[Explanation]]]:
    """
    Every error that no shortcut explains, and whose gold label similar rows do not bear out. The
    most doubtful has the largest margin for the model's label, from the model and from those rows.
    """
    errors = [(row, *pair) for row in survey.errors for pair in row.errors]
    errors.sort(key=lambda error: error[0].index)
    copies = map_reduce(errors, lambda error: (wording(error[0]), *error[1:]))
    errors = _unexplained(survey, [same[0] for same in copies.values()], cues)
    scores = {
        (row, gold, given): row.probability(given) - row.probability(gold) + _OTHERS * others
        for (row, gold, given), others in zip(errors, _margins(survey, errors), strict=True)
        if others > -_BORNE_OUT
    }
    for place, ((row, gold, predicted), score) in enumerate(Counter(scores).most_common()):
        record = _unedited(row, gold, predicted)
        # A judge is as likely as the model to hold a term for a group against a text.
        is_asked = place < _JUDGED and not identity_terms(row.text)
        doubt = Doubt(
            index=row.index,
            id=record.id,
            gold=gold,
            predicted=predicted,
            probability=row.probability(predicted),
            score=score / (1 + _OTHERS),
            copies=[copy.index for copy, *_ in copies[wording(row), gold, predicted][1:]],
            judge_agrees=kinds.sides_with_the_model(row, gold, predicted) if is_asked else None,
        )
        yield doubt, [record]


def _unexplained(survey: Survey, errors: list[_Error], cues: Sequence[Tested]) -> list[_Error]:
    """Those that stay errors without the shortcuts toward the model's label, all at once."""
    shortcuts = [x for x in cues if x.finding.kind == "shortcut" and x.finding.strength >= _STRONG]
    reasons = [each.candidate.cue for each in cues if each.finding.kind == "reason"]
    trials = []
    for row, _, predicted in errors:
        terms = [x for x in identity_terms(row.text) if not any(r.spans(x) for r in reasons)]
        suspects = [x.candidate.cue for x in shortcuts if x.finding.label == predicted]
        text = row.text
        for cue in [*suspects, *map(Cue, set(terms))]:
            text = edit.text if (edit := cue.taken_out(text)) else text
        if text != row.text:
            trials.append(Trial(row, Variant(Edit.between(row.text, text), TAKEN_OUT), CUE))
    fixed = {(each.row, *pair) for each in survey.scoring.results(trials) for pair in each.fixed}
    return [error for error in errors if error not in fixed]


def _margins(survey: Survey, errors: list[_Error]) -> list[float]:
    """
    For the model's label over the gold one, by ridge regression on the other rows' gold labels. It
    has seen neither the model nor the row, since a closed form leaves each row out in turn.
    """
    rows = list(unique_everseen((row for row in survey.sample if row.gold), wording))
    if not errors or len(rows) < 2 or rows[0].example.options:
        return [0.0] * len(errors)
    words = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    known = words.fit_transform(wording(row)[:_CHARACTERS] for row in rows)
    gold = np.array([[label in row.gold for label in survey.labels] for row in rows], float)
    inverse = np.linalg.inv((known @ known.T).toarray() + _RIDGE * np.eye(len(rows)))
    weights = inverse @ (gold - gold.mean(0))
    left_out = dict(
        zip(map(wording, rows), gold - weights / inverse.diagonal()[:, None], strict=True)
    )
    if unseen := [text for row, *_ in errors if (text := wording(row)) not in left_out]:
        features = words.transform(text[:_CHARACTERS] for text in unseen)
        left_out.update(zip(unseen, features @ (known.T @ weights) + gold.mean(0), strict=True))
    column = {label: i for i, label in enumerate(survey.labels)}
    return [
        float(np.clip(scores[column[predicted]] - scores[column[label]], -1, 1))
        for row, label, predicted in errors
        for scores in [left_out[wording(row)]]
    ]
