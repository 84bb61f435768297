"""Edits made elsewhere, read as rows with an original and an edited text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers import PlacedRow, RowSource
from mice_allennlp.files.json_values import is_missing
from mice_allennlp.jobs.selection import Selection, source_of
from mice_allennlp.labels.names import fold
from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks import Example, Row, Task
from mice_allennlp.tasks.case import Case

_EDITED_ROW = "edited"


@dataclass(frozen=True, eq=False, kw_only=True)
class Pair(Case):
    """With the edited text, and the label that the edit aimed at, where they are known."""

    edited: str | None
    contrast_label: str | None


@dataclass(frozen=True)
class _Source:
    """One file with both `fields` in each row; or two files, with the edits in `edited_path`."""

    rows: RowSource
    edited_path: str | None
    fields: dict[str, str]

    def __iter__(self) -> Iterator[PlacedRow]:
        return self._joined() if self.edited_path else self._checked()

    def _checked(self) -> Iterator[PlacedRow]:
        for place, row in self.rows:
            for flag, name in self.fields.items():
                if find_key(row, [name]) is None:
                    raise MiceError(
                        f'{place}: no "{name}". The row has the keys {quoted(row)}. Name the '
                        f"{flag} text with --{flag}-field, or give a second file with the edits."
                    )
            yield PlacedRow(place, row)

    def _joined(self) -> Iterator[PlacedRow]:
        for first, second in zip_longest(self.rows, replace(self.rows, path=self.edited_path)):
            if first is None or second is None:
                shorter = self.edited_path if first else self.rows.path
                raise MiceError(
                    f"{(first or second).place}: {shorter} has no row to go with this one. "
                    "The two files must match row by row."
                )
            place = f"{first.place} and {second.place}"
            yield PlacedRow(place, {**first.row, _EDITED_ROW: second.row})


class Pairs(Selection):
    """`fields` are the keys of the `original` and the `edited` text, where one file has both."""

    def __init__(self, settings: Settings, edited_path: str | None, fields: dict[str, str]) -> None:
        self.fields, self._is_joined = fields, bool(edited_path)
        source = _Source(source_of(settings, *fields.values()), edited_path, fields)
        super().__init__(source, str(settings.data.path), settings)
        self.files = [path for path in (self.name, edited_path) if path]

    def columns(self, row: Row) -> Row:
        ours = [*map(fold, self.fields.values())]
        return {key: value for key, value in _inputs(row).items() if fold(key) not in ours}

    def read(self, task: Task, row: Row, index: int) -> Pair:
        example, edited = _of_two_rows(task, row) if self._is_joined else self._texts(task, row)
        gold, label = (
            task.gold.read(_inputs(row), example),
            self._contrast_label(task, row, example),
        )
        row = gold.row if _inputs(row) is row else row
        return Pair(
            index, row, example, gold.label, gold.labels, edited=edited, contrast_label=label
        )

    def _contrast_label(self, task: Task, row: Row, example: Example) -> str | None:
        """The label that the edit aimed at, if the row or its edited twin says."""
        rows = (row, row[_EDITED_ROW]) if self._is_joined else (row,)
        for each in rows:
            key = find_key(each, ["contrast_label"])
            if key and each[key] is not None and str(each[key]).strip():
                return task.label(each[key], example)
        if not self._is_joined:
            return None
        before, after = (task.gold_label(each, example) for each in rows)
        return after if after != before else None

    def _texts(self, task: Task, row: Row) -> tuple[Example, str | None]:
        original, edited = (row[find_key(row, [name]) or name] for name in self.fields.values())
        inputs = _inputs(row)
        if inputs is row or not row.get("field"):
            before, after = (task.example_with(inputs, text) for text in (original, edited))
        else:  # A run's own record says which text it edited.
            before, after = (task.example({**inputs, row["field"]: t}) for t in (original, edited))
            if before.field != row["field"]:
                raise MiceError(
                    f'the run edited "{row["field"]}". Pass {option("task.field", row["field"])}.'
                )
        return before, None if is_missing(edited) else after.text


def _inputs(row: Row) -> Row:
    """A run's own `edits.jsonl` has the row's keys under `input`."""
    return row["input"] if isinstance(row.get("input"), dict) else row


def _of_two_rows(task: Task, row: Row) -> tuple[Example, str]:
    before = task.example({key: row[key] for key in row if key != _EDITED_ROW})
    after = task.example(row[_EDITED_ROW])
    if before.with_text(after.text).all_inputs != after.all_inputs:
        raise MiceError(
            f'the rows differ in more than "{before.field}". '
            "Name the edited text with --field, and keep the others the same."
        )
    return before, after.text
