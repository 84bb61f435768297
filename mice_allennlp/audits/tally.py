"""Counting a model's answers against the gold labels: over all rows, and by a column's values."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from mice_allennlp.files.json_values import is_missing
from mice_allennlp.findings.audit import LabelFigures, Slice
from mice_allennlp.findings.intervals import share_interval
from mice_allennlp.labels.cells import as_list
from mice_allennlp.labels.names import fold
from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks import Row
from mice_allennlp.trials.trial import ScoredRow

MOST_VALUES = 200
_EMPTY = "(empty)"


class Tally:
    def __init__(self) -> None:
        self.rows = self.labelled = self.errors = 0
        self.answers: Counter[str] = Counter()
        self.gold: Counter[str] = Counter()
        self._predicted: Counter[str] = Counter()  # among the labelled rows
        self._right: Counter[str] = Counter()

    def add(self, row: ScoredRow) -> None:
        given = [label for label in row.answer.given if label in row.answer.probs]
        self.rows += 1
        self.answers.update(given)
        if row.gold:
            self.labelled += 1
            self.errors += bool(row.errors)
            self.gold.update(label for label in row.gold if label in row.answer.probs)
            self._predicted.update(given)
            self._right.update(label for label in given if label in row.gold)

    def labels(self) -> list[LabelFigures]:
        """The largest first."""
        found = []
        for label in sorted({*self.gold, *self._predicted}, key=lambda x: (-self.gold[x], x)):
            size, predicted, right = self.gold[label], self._predicted[label], self._right[label]
            shares = (right / total if total else None for total in (predicted, size))
            found.append(LabelFigures(label, size, predicted, *shares))
        return found


class Slices:
    """A `Tally` for each value of each of the `columns`."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = list(dict.fromkeys(columns))
        self._tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
        self._spellings: dict[tuple[str, str], str] = {}

    def add(self, row: ScoredRow) -> None:
        for column in self._columns:
            for key, value in slice_values(row.row, column).items():
                self._spellings.setdefault((column, key), value)
                self._tallies[column, key].add(row)

    def found(self) -> list[Slice]:
        """For each column, the least accurate first."""
        found = []
        for key, tally in self._tallies.items():
            count = tally.labelled
            accuracy = 1 - tally.errors / count if count else None
            interval = None if accuracy is None else share_interval(accuracy, count)
            figures = (tally.rows, count, tally.errors, accuracy, interval)
            answers = dict(tally.answers.most_common())
            found.append(Slice(key[0], self._spellings[key], *figures, answers, tally.labels()))
        return sorted(
            found,
            key=lambda s: (self._columns.index(s.column), s.errors / -(s.labelled or 1), -s.rows),
        )


def check_column(rows: Iterable[Row], column: str) -> None:
    """Refuses a column that no row has, or that has too many values to read."""
    keys: dict[str, None] = {}
    values: set[str] = set()
    for row in rows:
        keys |= dict.fromkeys(row)
        values.update(slice_values(row, column))
        if len(values) > MOST_VALUES:
            raise MiceError(
                f'the column "{column}" has over {MOST_VALUES} values, which is the limit for a '
                "slice. Add a column that groups them, and slice by that."
            )
    if find_key(keys, [column]) is None:
        raise MiceError(f'there is no column "{column}" to slice by. Use one of {quoted(keys)}.')


def slice_values(row: Row, column: str) -> dict[str, str]:
    """By their folded form. A row whose cell is a list counts under each item."""
    key = find_key(row, [column])
    cell = [] if key is None else as_list(row[key]) or [row[key]]
    found = {fold(each): str(each).strip() for each in cell if not is_missing(each) and fold(each)}
    return found or {"": _EMPTY}
