"""Counting each cue in all of the audited rows and of the training rows, by gold label."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from mice_allennlp.audits.cues import Tested
from mice_allennlp.audits.training_rows import Labelled, TrainingRows
from mice_allennlp.findings.intervals import share_interval
from mice_allennlp.reports.progress import tracked


def trace(
    found: Sequence[Tested], audited: Iterable[Labelled], training: TrainingRows | None
) -> None:
    """Fills in each finding's counts."""
    if not found:
        return
    counts, sizes = _counts(found, tracked("Counting cues", audited))
    for each, (rows, by_label) in zip(found, counts, strict=True):
        cue = each.finding
        cue.rows, cue.gold_rows = rows, dict(by_label)
        cue.is_shared = cue.kind != "reason" and _goes_with(cue.label, by_label, sizes)
    if training:
        counts, _ = _counts(found, tracked("Counting cues in the training rows", training))
        for each, (_, by_label) in zip(found, counts, strict=True):
            each.finding.train_rows = dict(by_label)


def _counts(
    found: Sequence[Tested], rows: Iterable[Labelled]
) -> tuple[list[tuple[int, dict[str, int]]], Counter[str]]:
    totals, by_label = [0] * len(found), [Counter[str]() for _ in found]
    sizes: Counter[str] = Counter()
    for row in rows:
        sizes.update(row.gold)
        for i, each in enumerate(found):
            if each.candidate.cue.spans(row.text):
                totals[i] += 1
                by_label[i].update(row.gold)
    return [(n, dict(own.most_common())) for n, own in zip(totals, by_label, strict=True)], sizes


def _goes_with(label: str, holders: Mapping[str, int], sizes: Counter[str]) -> bool:
    """Whether the label is clearly commoner among a cue's rows than among all."""
    if not (count := sum(holders.values())):
        return False
    return share_interval(holders.get(label, 0) / count, count)[0] > sizes[label] / sizes.total()
