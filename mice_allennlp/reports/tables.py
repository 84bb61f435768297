"""An audit's figures by label and by slice, as tables."""

from typing import NamedTuple

from more_itertools import map_reduce

from mice_allennlp.findings.audit import AuditFindings, LabelFigures, Slice
from mice_allennlp.findings.wording import percent

_FEW_LABELS = 4


class Table(NamedTuple):
    """The rows that most need a look come first."""

    title: str
    header: list[str]
    rows: list[list[str]]


def of_audit(found: AuditFindings) -> list[Table]:
    labels = sorted(found.labels, key=lambda each: 2 if each.recall is None else each.recall)
    rows = [
        [x.label, f"{x.rows:,}", _share(x.recall), f"{x.predicted:,}", _share(x.precision)]
        for x in labels
    ]
    by_label = Table("By label", ["Label", "Gold rows", "Recall", "Predicted", "Precision"], rows)
    by_column = map_reduce(found.slices, lambda each: each.column).values()
    return [by_label] * bool(rows) + [_slices(each, found.labels) for each in by_column]


def _slices(slices: list[Slice], labels: list[LabelFigures]) -> Table:
    """With few labels, each one's recall tells false alarms from misses."""
    names = [each.label for each in labels if len(labels) <= _FEW_LABELS]
    graded = ["Labelled", "Accuracy", "Likely", *(f"Recall of {x}" for x in names)] * bool(labels)
    rows = []
    for each in slices:
        recall = {own.label: own.recall for own in each.labels}
        likely = "{:.0%} to {:.0%}".format(*each.interval) if each.interval else "-"
        figures = [f"{each.labelled:,}", _share(each.accuracy), likely]
        figures += [_share(recall.get(name)) for name in names]
        answer = [f"{x} ({percent(n / each.rows)})" for x, n in each.answers.items()][:1] or ["-"]
        rows.append([each.value, f"{each.rows:,}", *(figures if labels else answer)])
    column = slices[0].column
    return Table(f"By {column}", [column, "Rows", *(graded or ["Commonest answer"])], rows)


def _share(value: float | None) -> str:
    return "-" if value is None else percent(value)
