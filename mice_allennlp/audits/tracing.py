"""Counting each cue in all of the audited rows and of the training rows, by gold label."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mice_allennlp.audits.cues import Tested
from mice_allennlp.audits.training_rows import TrainingRows
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.findings.intervals import share_interval
from mice_allennlp.reports.progress import tracked
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.recording import MAX_ROW_CHARACTERS


def trace(found: Sequence[Tested], audited: Iterable[Case], training: TrainingRows | None) -> None:
    """Fills in each finding's counts."""
    if not found:
        return
    for cue, rows, by_label, sizes in _counts(found, tracked("Counting cues", audited)):
        cue.rows, cue.gold_rows = rows, by_label
        cue.is_shared = cue.kind != "reason" and _goes_with(cue.label, by_label, sizes)
    if training:
        cases = tracked("Counting cues in the training rows", training.cases)
        for cue, _, by_label, _ in _counts(found, cases):
            cue.train_rows = by_label


def _counts(
    found: Sequence[Tested], cases: Iterable[Case]
) -> Iterator[tuple[CueFinding, int, dict[str, int], Counter[str]]]:
    """For each cue: its rows, those by label, and all rows by label."""
    totals, by_label, sizes = [0] * len(found), [Counter[str]() for _ in found], Counter[str]()
    for case in cases:
        sizes.update(case.gold)
        text = case.example.text[:MAX_ROW_CHARACTERS]
        for i, each in enumerate(found):
            if each.candidate.cue.spans(text):
                totals[i] += 1
                by_label[i].update(case.gold)
    for each, total, own in zip(found, totals, by_label, strict=True):
        yield each.finding, total, dict(own.most_common()), sizes


def _goes_with(label: str, holders: Mapping[str, int], sizes: Counter[str]) -> bool:
    """Whether the label is clearly commoner among a cue's rows than among all."""
    if not (count := sum(holders.values())):
        return False
    return share_interval(holders.get(label, 0) / count, count)[0] > sizes[label] / sizes.total()
