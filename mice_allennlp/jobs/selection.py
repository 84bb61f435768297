"""The rows of a data file that a run works on."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers import PlacedRow, RowSource
from mice_allennlp.dataset_readers.files import Unnamed
from mice_allennlp.dataset_readers.sampling import chosen_rows
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.tasks import Example, Task
from mice_allennlp.tasks.class_labels import ClassNumber
from mice_allennlp.tasks.python_rows import as_row, as_rows


class Selection:
    """
    All rows, the first `limit`, or a `sample`; each with its position, in the file's order.
    Making one reads the whole source, so a damaged line shows at once. No row is kept in memory.
    """

    def __init__(
        self,
        source: Iterable[PlacedRow],
        name: str,
        limit: int | None = None,
        sample: int | None = None,
        seed: int = 0,
    ) -> None:
        self.source, self.name = source, name
        digest, of_the_rest, total = hashlib.sha256(), hashlib.sha256(), 0
        for total, (_, row) in enumerate(source, 1):
            rest: list[Any] = []
            digest.update(json.dumps(_cells(row, rest), sort_keys=True, default=str).encode())
            of_the_rest.update(repr(rest).encode())
            if total == 1:
                self.first_keys = list(row)
        if not total:
            raise MiceError(f'{name}: there are no rows. Write one a line, as {{"text": "..."}}.')
        self.total = total
        self.digests = {
            "the data": digest.hexdigest()[:16],
            "the data's unnamed columns or class names": of_the_rest.hexdigest()[:16],
        }
        self.chosen = chosen_rows(total, limit, sample, seed)

    def __len__(self) -> int:
        return len(self.chosen)

    def __iter__(self) -> Iterator[tuple[int, PlacedRow]]:
        return (pair for pair in enumerate(self.source) if pair[0] in self.chosen)

    def examples(self, task: Task) -> Iterator[Example]:
        return (task.example(row) for _, (_, row) in self)

    def others(self) -> Iterator[PlacedRow]:
        return (row for index, row in enumerate(self.source) if index not in self.chosen)


def _cells(value: Any, rest: list[Any]) -> Any:
    """A row less its unnamed columns. They go to `rest`, with the names of its class numbers."""
    if isinstance(value, ClassNumber):
        rest.append(value.name)
    if isinstance(value, list):
        return [_cells(item, rest) for item in value]
    if not isinstance(value, dict):
        return value
    rest += [item for item in value.items() if isinstance(item[0], Unnamed)]
    return {key: _cells(item, rest) for key, item in value.items() if not isinstance(key, Unnamed)}


def source_of(settings: Settings, *columns: str | None) -> RowSource:
    """The run's data. Any column that the user has named helps to find a table's header."""
    data, task = settings.data, settings.task
    named = [task.get("field"), task.get("label_field"), *(task.get("columns") or {}).values()]
    names = tuple(name for name in [*named, *columns] if name)
    return RowSource(data.path, data.reader, data.split, data.encoding, names)


def select(source: Iterable[PlacedRow], settings: Settings) -> Selection:
    data = settings.data
    name = str(data.path or data.reader)
    return Selection(source, name, data.limit, data.sample, settings.seed)


def python_selection(rows: Any, settings: Settings) -> Selection:
    """Of a list, a DataFrame or a `datasets.Dataset`."""
    key, data = settings.task.get("field") or "text", settings.data
    placed = [PlacedRow(f"row {i}", dict(as_row(row, key))) for i, row in enumerate(as_rows(rows))]
    return Selection(placed, "rows", data.limit, data.sample, settings.seed)
