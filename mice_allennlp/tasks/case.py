"""A user's row, read once."""

from dataclasses import dataclass, field
from functools import cached_property

from mice_allennlp.files.json_values import is_missing
from mice_allennlp.labels.multi_label import Switch
from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.tasks.task import Example, Row, Task
from mice_allennlp.text.protection import Protection


@dataclass(frozen=True, eq=False)
class Case:
    """All that a search needs of a row. `row` is kept only to be copied into the record."""

    index: int
    row: Row
    example: Example
    gold_label: str | None
    gold_labels: set[str] | None  # for a multi-label model
    protect: Protection = field(default_factory=Protection)
    only: Protection = field(default_factory=Protection)

    @cached_property
    def gold(self) -> tuple[str, ...]:
        """What a right answer gives: the gold label, or `X` or `not X` for each of several."""
        if (on := self.gold_labels) is not None:
            return tuple(str(Switch(label, label in on)) for label in self.example.labels)
        return () if self.gold_label is None else (self.gold_label,)

    @classmethod
    def read(cls, task: Task, row: Row, index: int = 0) -> "Case":
        """Raises a `MiceError` that says what the row lacks."""
        example = task.example(row)
        row, label, labels = task.gold.read(row, example)
        protect, only = _named_in(row, "protect"), _named_in(row, "only")
        return cls(index, row, example, label, labels, protect, only)


def _named_in(row: Row, name: str) -> Protection:
    key = find_key(row, [name])
    return Protection(None if key is None or is_missing(row[key]) else row[key], name)
