"""A check on the judge, who now and then takes a reason for a shortcut."""

from collections.abc import Callable, Sequence

from scipy.stats import mannwhitneyu

from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.explanation import probability
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.probes.cue import Cue
from mice_allennlp.remedies.remove import without
from mice_allennlp.tasks.case import Case

# A cue in more of its label's rows is not checked: the rest may have members that were not found.
_MOST_SHARE = 0.3
# How often a row that lost the cue scores below one that never had it, and the test's level.
_AUC, _LEVEL = 0.75, 0.01


def dispensable(
    cues: Sequence[CueFinding],
    rows: Sequence[Case],
    predict: Callable[[Sequence[Case]], list[Prediction]],
) -> list[CueFinding]:
    """
    A shortcut comes on top of a row's evidence, so without it the row is like its label's others.
    A cue whose held-out `rows` have far less left was their evidence, and to treat it would harm.
    """
    every, kept = [Cue(cue.text) for cue in cues], []
    for cue, own in zip(cues, every, strict=True):
        of_label = [row for row in rows if cue.label in row.gold]
        has = [bool(own.spans(row.example.text)) for row in of_label]
        if cue.basis in ("judge", "gold labels") and 0 < sum(has) <= _MOST_SHARE * len(has):
            scores = [probability(cue.label, x.probs) for x in predict(without(every, of_label))]
            lost, others = ([p for p, x in zip(scores, has, strict=True) if x == y] for y in (1, 0))
            found = mannwhitneyu(others, lost, alternative="greater", method="asymptotic")
            if found.pvalue < _LEVEL and found.statistic >= _AUC * len(lost) * len(others):
                continue
        kept.append(cue)
    return kept
