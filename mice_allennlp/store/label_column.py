"""Writing a label as the input writes its own: `pos`, `1`, `["good"]` or `C`."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from string import ascii_lowercase
from typing import Any

from mice_allennlp.explanation import Explanation
from mice_allennlp.files.json_values import as_json
from mice_allennlp.labels.cells import are_flags, as_list, is_choices, names_in, separator_in
from mice_allennlp.labels.multi_label import Switch
from mice_allennlp.labels.names import fold, label_called, other_names
from mice_allennlp.labels.row_keys import GoldKey, find_key
from mice_allennlp.messages.errors import MiceError

_LONGEST_LIST = 1000
_CASES: tuple[Callable[[str], str], ...] = (str.lower, str.upper, str.capitalize)


class LabelColumn:
    """Learns the spelling from the rows of all of a run's `records`, going through them twice."""

    def __init__(
        self,
        records: Iterable[Explanation],
        label_field: str | None,
        label_map: Mapping[str, str] | None,
    ) -> None:
        self.records, self._field, self._label_map = records, label_field, dict(label_map or {})
        self._is_filled = self._has_lists = self._has_choices = is_one_output = False
        are_numbers: set[bool] = set()
        names: dict[str, str] = {}
        for record, cell in self._filled():
            self._is_filled, is_one_output = True, record.original_value is not None
            self._has_lists |= isinstance(cell, list)
            self._has_choices |= is_choices(cell)
            if record.gold_label is not None and not record.thresholds:
                are_numbers.add(_number(_single(cell)) is not None)
                if len(names) <= 2:
                    names[fold(_single(cell))] = record.gold_label
        self._has_numbers = are_numbers == {True}
        # 0 and 1 are no scores if they lie on either side of the threshold.
        is_binary = names.keys() in ({"0", "1"}, {"-1", "1"}) and len(set(names.values())) == 2
        if is_one_output and is_binary:
            self._label_map |= names
        self._spellings: dict[str, Any] = {}
        self._separator: str | None = None
        for record, cell in self._filled():
            if isinstance(cell, str) and not self._separator:
                self._separator = separator_in(cell, partial(self.called, record))
            for label, name in self._named_in(record, cell):
                self._spellings.setdefault(label, name)

    @classmethod
    def of_a_run(
        cls, records: Iterable[Explanation], facts: Mapping[str, Any], label_field: str | None
    ) -> "LabelColumn":
        """`label_field` names the column for a run that read none."""
        column = cls(records, facts.get("label_field"), facts.get("label_map"))
        if not label_field or fold(label_field) == fold(column._field):
            return column
        if column._is_filled:
            key = column.key(next(column._filled())[0])
            if fold(key) != fold(label_field):
                raise MiceError(f'the run read its labels from "{key}", so the new ones go there.')
        return cls(records, label_field, facts.get("label_map"))

    @property
    def is_known(self) -> bool:
        """Whether the user has named the column, or the rows have one of the usual name."""
        return self._is_filled or bool(self._field)

    def called(self, record: Explanation, name: Any) -> str | None:
        """The label of the record's model that `name` stands for."""
        return label_called(name, record.original_probs or (), self._label_map)

    def labels_in(self, record: Explanation, cell: Any) -> list[str]:
        """The model's labels that any cell names; none, if it holds something else too."""
        names = self._items(record, cell) if len(str(cell)) < _LONGEST_LIST else [cell]
        found = [self.called(record, name) for name in names]
        return [] if None in found else list(map(str, found))

    def _filled(self) -> Iterator[tuple[Explanation, Any]]:
        cells = ((record, self.own(record)) for record in self.records if record.original_probs)
        return ((record, cell) for record, cell in cells if cell not in (None, []))

    def own(self, record: Explanation) -> Any:
        """The row's cell. Where a row may have several labels, an empty text is none of them."""
        cell = as_json(record.input.get(self.key(record)))
        return None if cell == "" and not record.thresholds else cell

    def cell(self, record: Explanation, label: str) -> Any:
        """For a multi-label model, the row's own labels with that one turned on or off."""
        if record.thresholds:
            return self._switched(record, label) if self._is_filled else label
        name = self._spelled(record, label)
        return [name] if self._has_lists else name

    def labelled(self, record: Explanation, cell: Any, is_new: bool) -> dict[str, Any]:
        """The record's row with this cell. Prodigy's "reject" must not pass to a new label."""
        row, key = dict(record.input), self.key(record)
        if cell is not None or key in row:
            row[key] = cell
        if is_new and cell is not None and self._gold_key(record).answer:
            row[str(find_key(row, ["answer"]))] = "accept"
        return row

    def can_spell(self, record: Explanation, label: str) -> bool:
        """A column of scores has no number for "above 3"."""
        return not self._has_numbers or _number(self._spelled(record, label)) is not None

    def _gold_key(self, record: Explanation) -> GoldKey:
        return GoldKey.of(record.input, self._field, partial(self.called, record))

    def key(self, record: Explanation) -> str:
        key = self._gold_key(record).key
        if key is None and record.gold_label is not None and not self._field:
            raise MiceError(
                "the run does not say which column holds its labels, so an export would keep the "
                "old ones. If it is a comparison, run it again, and export from that."
            )
        return key or self._field or "label"

    def _items(self, record: Explanation, cell: Any) -> list[Any]:
        return names_in(cell, partial(self.called, record))

    def _named_in(self, record: Explanation, cell: Any) -> list[tuple[str, Any]]:
        """The model's labels that a cell names, each with the name that it uses."""
        if record.thresholds:
            items = self._items(record, cell)
            names = [] if are_flags(items, record.original_probs or ()) else items
        elif record.original_value is not None or record.gold_label is None:
            names = [_single(cell)]  # A score names nothing. The run may not have read the column.
        else:
            return [(record.gold_label, _single(cell))]
        found = ((self.called(record, name), name) for name in names)
        return [(label, name) for label, name in found if label is not None]

    def _spelled(self, record: Explanation, label: str) -> Any:
        """A label that no row has is written after the pattern of one that a row does have."""
        if label in self._spellings or not self._spellings:
            return self._spellings.get(label, label)
        known, pattern = next(iter(self._spellings.items()))
        is_number, is_own = _number(pattern) is not None, fold(pattern) == fold(known)
        name = min(
            self._names(record, label),
            key=lambda n: ((_number(n) is not None) != is_number, (n == label) != is_own),
        )
        if not isinstance(pattern, str):
            return name if _number(name) is None else type(pattern)(_number(name))
        if pattern in self._names(record, known):
            return name
        return next((case(name) for case in _CASES if case(pattern) == pattern), name)

    def _names(self, record: Explanation, label: str) -> list[str]:
        has_options = record.label_name(label) != label and label.isdigit()
        letter = ascii_lowercase[int(label) :][:1] if has_options else ""
        return [label, *other_names(label, self._label_map), *letter]

    def _switched(self, record: Explanation, label: str) -> Any:
        cell, labels = self.own(record), list(record.thresholds or ())
        label, is_on = Switch.named(label, labels)
        if cell is None or label not in labels or self._gold_key(record).is_rejected:
            return None
        items = self._items(record, cell)
        if are_flags(items, labels):
            place = labels.index(label)
            items[place] = type(items[place])(int(is_on))
        else:
            others = [n for n in items if self.called(record, n) != label]
            if not is_on:
                items = others
            elif others == items:
                items.append(self._spelled(record, label))
        if self._has_choices:  # Label Studio writes a single choice bare.
            return items[0] if len(items) == 1 else {"choices": items}
        if as_list(cell) is None:
            return (self._separator or ",").join(map(str, items))
        return items if isinstance(cell, list) else json.dumps(items, ensure_ascii=False)


def _single(cell: Any) -> Any:
    return cell[0] if isinstance(cell, list) else cell


def _number(name: Any) -> float | None:
    """`true` and `false` count too."""
    with suppress(ValueError):
        if isinstance(number := json.loads(fold(name)), (int, float)):
            return number
    return None
