"""Edits made elsewhere, read as rows with an `original` and an `edited` text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

from mice_allennlp.dataset_readers import PlacedRow, RowSource
from mice_allennlp.files.json_values import is_missing
from mice_allennlp.labels.names import fold
from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks import Example, Row, Task
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.protection import Protection

_EDITED_ROW = "edited"


@dataclass(frozen=True)
class Pairs:
    """One file with both texts in each row; or two files, with the edits in `edited_path`."""

    source: RowSource
    edited_path: str | None = None
    original_field: str = "original"
    edited_field: str = "edited"

    def __iter__(self) -> Iterator[PlacedRow]:
        return self._joined() if self.edited_path else self._checked()

    def _checked(self) -> Iterator[PlacedRow]:
        for place, row in self.source:
            for flag, name in (("original", self.original_field), ("edited", self.edited_field)):
                if find_key(row, [name]) is None:
                    raise MiceError(
                        f'{place}: no "{name}". The row has the keys {quoted(row)}. Name the '
                        f"{flag} text with --{flag}-field, or give a second file with the edits."
                    )
            yield PlacedRow(place, row)

    def _joined(self) -> Iterator[PlacedRow]:
        for first, second in zip_longest(self.source, replace(self.source, path=self.edited_path)):
            if first is None or second is None:
                shorter = self.edited_path if first else self.source.path
                raise MiceError(
                    f"{(first or second).place}: {shorter} has no row to go with this one. "
                    "The two files must match row by row."
                )
            yield PlacedRow(
                f"{first.place} and {second.place}", {**first.row, _EDITED_ROW: second.row}
            )

    def inputs(self, row: Row) -> Row:
        """The keys beside the two texts. A run's own `edits.jsonl` has them under `input`."""
        return row["input"] if isinstance(row.get("input"), dict) else row

    def other_keys(self, row: Row) -> Row:
        ours = (fold(self.original_field), fold(self.edited_field))
        return {key: value for key, value in self.inputs(row).items() if fold(key) not in ours}

    def read(self, task: Task, row: Row, index: int = 0) -> tuple[Case, str | None, str | None]:
        """The original row, its edited text, and the label that the edit aimed at, where known."""
        example, edited = self._texts(task, row)
        inputs = self.inputs(row)
        gold = task.gold_label(inputs, example)
        golds = task.gold_labels(inputs, example) if task.multi_label else None
        named = task.with_label_names(row, example)
        case = Case(index, named, example, gold, golds, Protection(), Protection())
        return case, edited, self._contrast_label(task, row, example)

    def _contrast_label(self, task: Task, row: Row, example: Example) -> str | None:
        """The label that the edit aimed at, if the row or its edited twin says."""
        for each in (row, row[_EDITED_ROW]) if self.edited_path else (row,):
            key = find_key(each, ["contrast_label"])
            if key and each[key] is not None and str(each[key]).strip():
                return task.label(each[key], example)
        if not self.edited_path:
            return None
        before, after = (task.gold_label(each, example) for each in (row, row[_EDITED_ROW]))
        return after if after != before else None

    def _texts(self, task: Task, row: Row) -> tuple[Example, str | None]:
        """The original row as the predictor takes it, and the edited text if there is one."""
        if self.edited_path:
            before = task.example({key: row[key] for key in row if key != _EDITED_ROW})
            after = task.example(row[_EDITED_ROW])
            if before.with_text(after.text).all_inputs != after.all_inputs:
                raise MiceError(
                    f'the rows differ in more than "{before.field}". '
                    "Name the edited text with --field, and keep the others the same."
                )
            return before, after.text
        original, edited = (
            row[find_key(row, [name]) or name] for name in (self.original_field, self.edited_field)
        )
        inputs = self.inputs(row)
        if inputs is row or not row.get("field"):
            before, after = (task.example_with(inputs, text) for text in (original, edited))
        else:  # A run's own record says which text it edited.
            before, after = (task.example({**inputs, row["field"]: t}) for t in (original, edited))
            if before.field != row["field"]:
                raise MiceError(
                    f'the run edited "{row["field"]}". Pass {option("task.field", row["field"])}.'
                )
        return before, None if is_missing(edited) else after.text
