"""Two models' accuracy, recall and false alarms, in sentences and in a table."""

from collections.abc import Iterator

from mice_allennlp.findings.performance import LabelChange, Paired, Performance
from mice_allennlp.findings.wording import counted
from mice_allennlp.reports.tables import Table

HEADER = ["Measure", "Rows", "Before", "After", "Change", "Likely"]
_FEW_LABELS = 4


def sentences(found: Performance, label: str | None = None) -> list[str]:
    """Of two labels, `label` is the one whose false alarms are told. Default: the rarer."""
    rows = counted(found.accuracy.rows, "labelled row")
    return [f"On {rows}, accuracy {went(found.accuracy)}.", *costs(found, label)]


def costs(found: Performance, label: str | None = None) -> Iterator[str]:
    """The clearest loss of a label and of a slice, and what a threshold could make of it."""
    recalls = ((each.label, each.recall) for each in found.labels if each.recall)
    if fallen := [(name, recall) for name, recall in recalls if _has_fallen(recall)]:
        more = f" It fell for {counted(len(fallen) - 1, 'more label')} too." * (len(fallen) > 1)
        yield f"The recall of {fallen[0][0]} {went(fallen[0][1])}.{more}"
    if (alarm := _alarm(found, label)) and (equal := alarm.at_equal_recall) and equal.is_clear:
        yield f"At equal recall, the share of false alarms for {alarm.label} {went(equal)}."
    if worst := next((each for each in found.slices if _has_fallen(each.accuracy)), None):
        yield f"Where {worst.column} is {worst.value}, accuracy {went(worst.accuracy)}."


def went(share: Paired) -> str:
    """Such as `fell from 0.85 to 0.74`."""
    before, after = f"{share.before:.3f}", f"{share.after:.3f}"
    if before == after:
        return f"stayed at {before}"
    if not share.is_clear:
        return f"went from {before} to {after}, which may be chance"
    return f"{'rose' if share.change > 0 else 'fell'} from {before} to {after}"


def table(found: Performance, label: str | None = None) -> Table:
    """With many labels, the slices come before them."""
    alarm = _alarm(found, label)
    by_label = [*_lines(found.labels, alarm)]
    by_slice = []
    for each in found.slices:
        place = f"{each.column} = {each.value}: "
        by_slice.append(line(f"{place}accuracy", each.accuracy))
        if alarm:
            own = [x for x in each.labels if x.label == alarm.label]
            by_slice += [
                [place + name.lower()[0] + name[1:], *x] for name, *x in _lines(own, alarm)
            ]
    rest = by_label + by_slice if len(found.labels) <= _FEW_LABELS else by_slice + by_label
    return Table("Before and after", HEADER, [line("Accuracy", found.accuracy), *rest])


def line(name: str, share: Paired) -> list[str]:
    change, low, high = (
        f"{value:+.3f}".replace("-0.000", "+0.000") for value in (share.change, *share.interval)
    )
    shares = [f"{share.before:.3f}", f"{share.after:.3f}"]
    return [name, f"{share.rows:,}", *shares, change, f"{low} to {high}"]


def _lines(labels: list[LabelChange], alarm: LabelChange | None) -> Iterator[list[str]]:
    """Of two labels, the false alarms of one are the misses of the other."""
    yield from (line(f"Recall of {each.label}", each.recall) for each in labels if each.recall)
    for each in labels:
        if each.false_alarms and (not alarm or each.label == alarm.label):
            yield line(f"False alarms for {each.label}", each.false_alarms)
            if each.at_equal_recall:
                yield line("False alarms at equal recall", each.at_equal_recall)


def _alarm(found: Performance, label: str | None) -> LabelChange | None:
    sizes = {each.label: each.recall.rows if each.recall else 0 for each in found.labels}
    if len(sizes) != 2 or sum(sizes.values()) != found.accuracy.rows:
        return None
    return min(found.labels, key=lambda each: (each.label != label, sizes[each.label], each.label))


def _has_fallen(share: Paired) -> bool:
    return share.is_clear and share.change < 0
