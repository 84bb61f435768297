"""A row's true labels, as people, annotation tools and the `datasets` library write them."""

import logging
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from mice_allennlp.files.json_values import is_missing
from mice_allennlp.labels.cells import are_flags, names_in
from mice_allennlp.labels.names import fold
from mice_allennlp.labels.row_keys import GoldKey
from mice_allennlp.messages.advice import option, warn
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks.class_labels import ClassNumber

if TYPE_CHECKING:
    from mice_allennlp.tasks.task import Example, Row, Task

logger = logging.getLogger(__name__)

# SNLI has a dash where its annotators disagreed, the hub -1 for a withheld label, and R has NA.
_NO_LABEL = ("-", "-1", "na", "n/a", "nan")


class Gold(NamedTuple):
    row: "Row"  # with the names of a `ClassLabel`'s numbers, unless the model goes by the numbers
    label: str | None = None  # A row that lists several has none.
    labels: set[str] | None = None  # in its place for a multi-label model: those that are on


class GoldReader:
    def __init__(self, task: "Task") -> None:
        self._task, self._has_warned = task, False

    def key(self, row: "Row") -> GoldKey:
        task = self._task
        return GoldKey.of(row, task.label_field, partial(task.match, labels=task.labels))

    def read(self, row: "Row", example: "Example") -> Gold:
        task, found = self._task, self.key(row)
        if (key := found.key) is None:
            if task.label_field:
                raise MiceError(
                    f'no key "{task.label_field}". The row has {quoted(row)}. '
                    f"Pass {option('task.label_field', 'KEY')} with one of those."
                )
            return Gold(row)
        row = {**row, key: self._named(row[key], example)}
        if found.is_rejected or is_missing(row[key]):
            return Gold(row)
        try:
            labels = self._labels(row[key], example)
        except MiceError as error:
            if fold(key) != "labels" or task.label_field or task.multi_label:
                raise
            # The name also serves for tags, spans and token ids, which are no reason to stop.
            if not self._has_warned:
                warn(logger, 'A row gets no gold label from "%s": %s', key, error.wordings)
                self._has_warned = True
            return Gold(row)
        if task.multi_label:
            return Gold(row, labels=labels)
        return Gold(row, labels.pop() if len(labels) == 1 else None)

    def _labels(self, cell: Any, example: "Example") -> set[str]:
        task, labels = self._task, example.labels
        names = names_in(cell, partial(task.match, labels=labels), task.multi_label)
        if are_flags(names, labels) and not isinstance(names[0], ClassNumber):
            names = [name for name, on in zip(labels, names, strict=True) if fold(on) == "1"]
        read = task.label if task.multi_label else self._one_label
        found = (read(name, example) for name in names if not is_missing(name) and fold(name))
        return {label for label in found if label is not None}

    def _one_label(self, name: Any, example: "Example") -> str | None:
        task = self._task
        if task.match(name, example.labels) is None:
            if task.threshold is not None:
                with suppress(TypeError, ValueError):  # A value, in the unit of the model's output.
                    if not is_missing(value := float(name)):
                        return example.labels[value > task.threshold]
            if fold(name) in _NO_LABEL:
                return None
        return task.label(name, example)

    def _named(self, cell: Any, example: "Example") -> Any:
        if isinstance(cell, list):
            return [self._named(each, example) for each in cell]
        is_class = isinstance(cell, ClassNumber)
        return cell.name if is_class and not self._goes_by_number(cell.names, example) else cell

    def _goes_by_number(self, names: list[str], example: "Example") -> bool:
        """All classes decide it together, since the names may be numerals too: 1 to 5 stars."""
        task, numbers = self._task, [str(number) for number in range(len(names))]
        known = {fold(task.display_name(label)) for label in example.labels}
        by_name, by_number = (
            sum(fold(task.display_name(each)) in known for each in spelled)
            for spelled in (names, numbers)
        )
        if by_name != by_number:
            return by_number > by_name
        are_values = not by_name and task.threshold is not None and not names[0].isdigit()
        return are_values or task.label_map.keys() >= set(numbers)
