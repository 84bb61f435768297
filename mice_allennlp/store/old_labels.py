"""Finding the columns, beside the label's own, that would tell an edited row's old label."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from mice_allennlp.explanation import Explanation
from mice_allennlp.files.json_values import is_missing
from mice_allennlp.labels.names import fold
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


class OldLabels:
    """
    `held` are the columns that hold labels. `told` are those that may: they go with the label, or
    else the run has no label column, so any could be it.
    """

    def __init__(self, records: Iterable[Explanation], own: LabelColumn) -> None:
        columns: dict[str, _Column] = defaultdict(_Column)
        for record in (each for each in records if each.original_probs):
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
                if is_flag and not is_hopeless:
                    column.names += bool(own.labels_in(record, key))
                column.names += bool(named) and not is_number
                column.numbers += is_number and named == [label]
                if len(column.labels) <= _MOST_VALUES:
                    column.labels[fold(cell)[:100]][label] += 1
        # A column of 0 and 1 need not be the label, so it counts only if no other is known to be.
        self.held = [
            key
            for key, each in columns.items()
            if each.names > each.filled / 2
            or (not own.is_known and each.numbers > each.filled * 2 / 3)
        ]
        others = {key: each for key, each in columns.items() if key and key not in self.held}
        self.told = [key for key, each in others.items() if each.tells_the_label]
        if not (own.is_known or self.held or self.told):
            self.told = list(others)
