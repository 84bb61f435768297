"""The rows that a run works on."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from mice_allennlp.config.settings import DataSettings, Settings
from mice_allennlp.dataset_readers import PlacedRow, RowSource
from mice_allennlp.dataset_readers.files import Unnamed
from mice_allennlp.dataset_readers.sources import chosen_rows
from mice_allennlp.messages.errors import MiceError, at
from mice_allennlp.tasks import Row, Task
from mice_allennlp.tasks.case import Case
from mice_allennlp.tasks.class_labels import ClassNumber
from mice_allennlp.tasks.python_rows import as_row, as_rows


class Selection:
    """
    All rows, or those that the `settings` choose by a limit or as a sample. Making one reads the
    whole source, so a damaged line shows at once. No row is kept in memory.
    """

    def __init__(
        self, source: Iterable[PlacedRow], name: str, settings: Settings | None = None
    ) -> None:
        self.source, self.name, self.total = source, name, 0
        digest, of_the_rest = hashlib.sha256(), hashlib.sha256()
        for _, row in source:
            rest: list[Any] = []
            digest.update(json.dumps(_cells(row, rest), sort_keys=True, default=str).encode())
            of_the_rest.update(repr(rest).encode())
            if not self.total:
                self.first_keys = list(self.columns(row))
            self.total += 1
        if not self.total:
            raise MiceError(f"{name}: there are no rows. Give at least one with a text.")
        self.digests = {
            "the data": digest.hexdigest()[:16],
            "the data's unnamed columns or class names": of_the_rest.hexdigest()[:16],
        }
        data, seed = (settings.data, settings.seed) if settings else (DataSettings(), 0)
        self.chosen = chosen_rows(self.total, data.limit, data.sample, seed)

    def __len__(self) -> int:
        return len(self.chosen)

    def cases(self, task: Task) -> "Cases":
        return Cases(self, task)

    def read(self, task: Task, row: Row, index: int) -> Case:
        return Case.read(task, row, index)

    def columns(self, row: Row) -> Row:
        """Those that the predictor may take."""
        return row

    def others(self) -> Iterator[PlacedRow]:
        return (row for index, row in enumerate(self.source) if index not in self.chosen)


@dataclass(frozen=True)
class Cases:
    """The chosen rows as a task reads them, in the source's order. Each pass reads them anew."""

    rows: Selection
    task: Task

    @property
    def total(self) -> int:
        """How many rows the source has."""
        return self.rows.total

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Case]:
        return (case for _, case in self.placed())

    def placed(self) -> Iterator[tuple[str, Case]]:
        """Each with its place, for messages."""
        for index, (place, row) in enumerate(self.rows.source):
            if index in self.rows.chosen:
                with at(place):
                    case = self.rows.read(self.task, row, index)
                yield place, case


def _cells(value: Any, rest: list[Any]) -> Any:
    """A row less its unnamed columns. They go to `rest`, with the names of its class numbers."""
    if isinstance(value, ClassNumber):
        rest.append(value.name)
    if isinstance(value, list):
        return [_cells(item, rest) for item in value]
    if not isinstance(value, dict):
        return value
    rest += [item for item in value.items() if isinstance(item[0], Unnamed)]
    return {str(k): _cells(item, rest) for k, item in value.items() if not isinstance(k, Unnamed)}


def source_of(settings: Settings, *columns: str | None) -> RowSource:
    """The run's data. Any column that the user has named helps to find a table's header."""
    data, task = settings.data, settings.task
    named = [task.get("field"), task.get("label_field"), *(task.get("columns") or {}).values()]
    names = tuple(name for name in [*named, *columns] if name)
    return RowSource(data.path, data.reader, data.split, data.encoding, names)


def file_selection(settings: Settings) -> Selection:
    return Selection(source_of(settings), str(settings.data.path), settings)


def python_selection(rows: Any, settings: Settings) -> Selection:
    """Of a list, a DataFrame or a `datasets.Dataset`."""
    key, placed = settings.task.get("field") or "text", []
    for index, row in enumerate(as_rows(rows)):
        with at(place := f"row {index}"):
            placed.append(PlacedRow(place, dict(as_row(row, key))))
    return Selection(placed, "rows", settings)


def training_selection(settings: Settings, given: Any = None) -> Selection | None:
    """
    All the rows that are `given` in Python; or else those of `train_data`, read as the data are.
    A data set's own archive gives its training split.
    """
    if given is not None:
        with at("train_data"):
            return python_selection(given, replace(settings, data=DataSettings()))
    if (path := settings.train_data) is None:
        return None
    return Selection(replace(source_of(settings), path=path, split="train"), path)
