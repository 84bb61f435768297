"""Finding the columns, beside the label's own, that would tell an edited row's old label."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from mice_allennlp.files.json_values import clipped, is_missing
from mice_allennlp.labels.names import fold
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import quoted
from mice_allennlp.store.label_column import LabelColumn

_OURS = ("id", "protect", "only", "contrast_label")
_FLAGS = ("0", "1", "true", "false")
_MOST_VALUES, _ROWS_A_VALUE, _LEAST_ROWS = 100, 3, 10


@dataclass
class _Column:
    filled: int = 0
    names: int = 0  # Cells that name a label in words, or flags under a label's name.
    numbers: int = 0  # Cells that have the number which is the row's label.
    labels: dict[str, Counter] = field(default_factory=lambda: defaultdict(Counter))  # by value

    @property
    def tells_the_label(self) -> bool:
        """Knowing the value saves nine in ten of the errors of a guess."""
        totals: Counter = sum(self.labels.values(), Counter())
        if totals.total() < max(_LEAST_ROWS, _ROWS_A_VALUE * len(self.labels)):
            return False
        right = sum(max(each.values()) for each in self.labels.values())
        return 10 * (totals.total() - right) < totals.total() - max(totals.values())


def old_labels(own: LabelColumn) -> tuple[list[str], list[str]]:
    """
    The columns that hold labels, and notices. Those name the columns that may tell one too: they
    go with the label, or else the run has no label column, so any could be it.
    """
    columns = _counted(own)
    # A column of 0 and 1 need not be the label, so it counts only if no other is known to be.
    held = [
        key
        for key, each in columns.items()
        if each.names > each.filled / 2 or (not own.is_known and each.numbers > each.filled * 2 / 3)
    ]
    others = [key for key in columns if key and key not in held]
    told = [key for key in others if columns[key].tells_the_label]
    found = {
        "Left out, for holding the labels": held,
        "Copied unchanged, though it may tell the label": (
            told if own.is_known or held or told else others
        ),
    }
    return held, [_notice(what, keys, own) for what, keys in found.items() if keys]


def _counted(own: LabelColumn) -> dict[str, _Column]:
    columns: dict[str, _Column] = defaultdict(_Column)
    for record in (each for each in own.records if each.original_probs):
        label = record.gold_label or record.original_label
        apart = {*map(fold, (*_OURS, own.key(record), record.field, *record.context))}
        for key, cell in record.input.items():
            if fold(key) in apart or is_missing(cell) or cell in ("", []):
                continue
            column = columns[key]
            is_hopeless = column.filled > _MOST_VALUES and not (column.names or column.numbers)
            named = [] if is_hopeless else own.labels_in(record, cell)
            is_flag = fold(cell) in _FLAGS
            is_number = is_flag or fold(cell).removeprefix("-").isdigit()
            column.filled += 1
            column.names += is_flag and not is_hopeless and bool(own.labels_in(record, key))
            column.names += bool(named) and not is_number
            column.numbers += is_number and named == [label]
            if len(column.labels) <= _MOST_VALUES:
                column.labels[fold(cell)[:100]][label] += 1
    return columns


def _notice(what: str, keys: list[str], own: LabelColumn) -> str:
    listed = quoted(clipped(key, 60) for key in keys[:8]) + " (and others)" * (len(keys) > 8)
    named = option("task.label_field", keys[0] if len(keys) == 1 else "KEY")
    fix = "" if own.is_known else f" To put the new labels in that column, pass {named}."
    return f"{what} from before the edit: {listed}.{fix}"
