"""Noticing that a model's labels, or the rows', are probably mixed up."""

from collections import Counter
from collections.abc import Iterable, Iterator

from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.findings.wording import quote, share
from mice_allennlp.reports.words.finding import Finding

_LEAST_ROWS, _MOST_NAMED = 5, 4


def findings(records: Iterable[Explanation], audit: AuditFindings | None) -> Iterator[Finding]:
    """One, if most rows would be right with the labels in another order."""
    errors: Counter[tuple[str, str]] = Counter()
    rows, labels, last = 0, 0, None
    for record in records:
        if record.options or record.thresholds:
            return
        labels = max(labels, len(record.original_probs or ()))
        if record.gold_label and record.original_label and record.index != last:
            rows, last = rows + 1, record.index
            errors[record.gold_label, record.original_label] += record.is_mistake
    if audit:  # Its records are of some of its rows only.
        rows = 0 if audit.tested.replayed else audit.tested.labelled
        errors = Counter({(x.gold, x.predicted): x.rows for x in audit.confusions})
    meant: dict[str, str] = {}
    for (gold, given), _ in (+errors).most_common():
        if given not in meant and gold not in meant.values():
            meant[given] = gold
    mended = sum(errors[gold, given] for given, gold in meant.items())
    # A guess between two labels is wrong half the time. Of three, reversed, one keeps its place.
    if rows and mended >= _LEAST_ROWS and mended > rows * (0.75 if labels <= 2 else 0.5):
        named = [f"{quote(given)} for {quote(gold)}" for given, gold in meant.items()]
        yield Finding(
            f"The labels may be mixed up: in {share(mended, rows, 'labelled row')}, the model says "
            f"{' or '.join(named[:_MOST_NAMED])}{' and so on' * (len(named) > _MOST_NAMED)}. "
            "If you gave --labels, check that they are in the order of the model's scores. "
            """Otherwise, map the names with -o '{"task.label_map": {"GOLD": "LABEL"}}'.""",
            is_alarming=True,
        )
