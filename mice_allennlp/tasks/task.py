import logging
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from string import Formatter
from typing import Any, Dict, List, NamedTuple, Optional

from allennlp.common import Registrable

from mice_allennlp.files.json_values import is_missing
from mice_allennlp.labels.cells import are_flags, as_list
from mice_allennlp.labels.multi_label import Switch, off
from mice_allennlp.labels.names import fold, label_called
from mice_allennlp.labels.row_keys import find_key, label_key, prodigy_answer
from mice_allennlp.messages.advice import either, option, warn
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks.class_labels import ClassNumber

logger = logging.getLogger(__name__)

Row = Mapping[str, Any]

NO_HEADER = " A table needs a header that names its columns."


@dataclass(frozen=True)
class Example:
    """
    A row as the classifier takes it. `inputs[key]` is the editable text: the row's `field`.
    `fixed` holds a table's further columns, which only the classifier reads.
    """

    inputs: Mapping[str, Any]
    key: str
    field: str
    labels: tuple[str, ...]
    options_key: str | None = None
    fixed: Mapping[str, Any] = dataclass_field(default_factory=dict)

    @property
    def all_inputs(self) -> dict[str, Any]:
        """All that the classifier's answer depends on."""
        return {**self.inputs, **self.fixed}

    @property
    def options(self) -> list[str] | None:
        """In multiple choice."""
        return self.inputs[self.options_key] if self.options_key else None

    @property
    def text(self) -> str:
        return self.inputs[self.key]

    def with_text(self, text: str) -> "Example":
        return replace(self, inputs={**self.inputs, self.key: text})


def characters(example: Example) -> int:
    """In all of its inputs."""
    return sum(len(str(value)) for value in example.inputs.values())


class Prompt(NamedTuple):
    """What the editor reads on either side of the masked text."""

    before: str
    after: str


def _placeholders(template: str) -> list[str]:
    return [f"{{{name}}}" for _, name, _, _ in Formatter().parse(template) if name is not None]


class Task(Registrable):
    """
    Which text of a row is editable, what the labels are, and how the editor's prompt reads.

    # Parameters

    keys : the inputs that the classifier takes: its texts, and then any columns that stay fixed.
        Worked out from the classifier.
    labels : the classifier's labels, in its order. Worked out from the classifier.
    field : the row's key to edit.
    columns : for each of `keys`, the row's key that holds it, where the two differ.
    label_field : the row's key for the gold label. Default: `label`, `gold_label`, `answer` or
        `labels`.
    label_map : other names for labels, such as `{"0": "negative", "1": "positive"}`.
    prompt : the editor's prompt, with `{text}` where the masked text goes.
    multi_label, threshold : how the classifier decides. Worked out from the classifier.
    """

    default_implementation = "classification"

    kind: str
    default_prompt: str
    unlabelled_prompt: str
    texts: int | None = None  # How many of `keys` are no fixed columns, if not all.

    def __init__(
        self,
        keys: List[str],
        labels: Optional[List[str]] = None,
        field: Optional[str] = None,
        columns: Optional[Dict[str, str]] = None,
        label_field: Optional[str] = None,
        label_map: Optional[Dict[str, str]] = None,
        prompt: Optional[str] = None,
        multi_label: bool = False,
        threshold: Optional[float] = None,
    ) -> None:
        self.multi_label, self.threshold = multi_label, threshold
        self.keys, self.text_keys = list(keys), list(keys)[: self.texts]
        self.labels = tuple(labels or ())
        self.field = field
        self.columns = columns or {}
        self.label_field, self._told_of_labels = label_field, False
        self.label_map = {fold(name): str(other) for name, other in (label_map or {}).items()}
        self.template = prompt or self.default_prompt
        self._check_prompt()

    @property
    def label_settings(self) -> dict[str, Any]:
        """What an export needs to write a label as the rows do."""
        return {"label_field": self.label_field, "label_map": self.label_map}

    def example(self, row: Row) -> Example:
        """Reads a row, or raises a `MiceError` that says what it lacks."""
        sources = self._sources(row)
        key = self._editable_key(sources)
        inputs = {name: "" if is_missing(row[at]) else row[at] for name, at in sources.items()}
        text = inputs[key]
        if not isinstance(text, str):
            raise MiceError(
                f'"{sources[key]}" holds {type(text).__name__}, not text. '
                f"Put it in quotes, or name the text to edit: {option('task.field', 'KEY')}."
            )
        return Example(inputs, key, sources[key], self.labels, fixed=self.fixed(row))

    def fixed(self, row: Row) -> dict[str, Any]:
        """The row's cells for the columns that the classifier takes beside its texts."""
        return {key: row[self._source(row, key)] for key in self.keys[len(self.text_keys) :]}

    def example_with(self, row: Row, text: Any) -> Example:
        """Reads a row that has its editable text elsewhere."""
        key = self.field or self.columns.get(self._default_key(), self._default_key())
        return self.example({**row, key: text})

    def gold_label(self, row: Row, example: Example) -> str | None:
        """A row that lists several has none. Nor has a multi-label row: see `gold_labels`."""
        if self.label_field and self._label_key(row) is None:
            raise MiceError(
                f'no key "{self.label_field}". The row has {quoted(row)}. '
                f"Pass {option('task.label_field', 'KEY')} with one of those."
            )
        if self.multi_label:
            return None
        found = self._gold(row, example, self._one_label)
        return found.pop() if found and len(found) == 1 else None

    def gold_labels(self, row: Row, example: Example) -> set[str] | None:
        """The labels that are on in a multi-label row: a list, or a cell with commas."""
        return self._gold(row, example, self.label)

    def with_label_names(self, row: Row, example: Example) -> Row:
        """With the names of a `ClassLabel`'s numbers, unless the model goes by the numbers."""
        key = self._label_key(row)
        if key is None:
            return row
        is_list = isinstance(row[key], list)
        values = row[key] if is_list else [row[key]]
        numbers = [each for each in values if isinstance(each, ClassNumber)]
        if not numbers or self._goes_by_number(numbers[0].names, example):
            return row
        return {**row, key: [each.name for each in numbers] if is_list else numbers[0].name}

    def label(self, name: object, example: Example) -> str:
        """The classifier's own spelling of a label."""
        label = self.match(name, example.labels)
        if label is None and self.multi_label and not (switch := Switch.named(fold(name))).is_on:
            return off(self.label(switch.label, example))
        if label is None:
            raise MiceError(
                f'unknown label "{name}". The predictor has {quoted(example.labels)}. Use one of '
                f"them, or map it: {option('task.label_map', {str(name): 'LABEL'})}."
            )
        return label

    def match(self, name: object, labels: Collection[str]) -> str | None:
        return label_called(name, labels, self.label_map)

    def display_name(self, label: object) -> str:
        return self.label_map.get(fold(label), str(label))

    def prompt(self, example: Example, label: str | None, template: str | None = None) -> Prompt:
        """The prompt toward `label`, or with no label in it."""
        template = self.unlabelled_prompt if label is None else template or self.template
        values = {"label": (label or "").lower(), **self._prompt_values(example, label)}
        return Prompt(*(part.format(**values) for part in template.split("{text}")))

    def _check_prompt(self) -> None:
        try:
            known, used = map(_placeholders, (self.default_prompt, self.template))
        except ValueError as error:
            raise MiceError(f"task.prompt: {error}. Write a brace as {{{{ or }}}}.") from None
        if self.template.count("{text}") != 1:
            raise MiceError(f'task.prompt: "{self.template}" must hold {{text}} exactly once.')
        if unknown := [name for name in used if name not in known]:
            raise MiceError(f"task.prompt: there is no {quoted(unknown)}. Use {quoted(known)}.")

    def _label_key(self, row: Row) -> str | None:
        return label_key(row, self.label_field, self._prodigy_answer(row) is not None)

    def _prodigy_answer(self, row: Row) -> str | None:
        return prodigy_answer(row, self.label_field, lambda name: self.match(name, self.labels))

    def _gold(
        self, row: Row, example: Example, read: Callable[[Any, Example], str | None]
    ) -> set[str] | None:
        key = self._label_key(row)
        if key is None or self._prodigy_answer(row) in ("reject", "ignore"):
            return None
        if is_missing(value := self.with_label_names(row, example)[key]):
            return None
        names = self._listed(value, example)
        if are_flags(names, example.labels) and not isinstance(names[0], ClassNumber):
            names = [
                name for name, on in zip(example.labels, names, strict=True) if fold(on) == "1"
            ]
        try:
            found = {read(name, example) for name in names if not is_missing(name) and fold(name)}
        except MiceError as error:
            if fold(key) != "labels" or self.label_field or self.multi_label:
                raise
            # The name also serves for tags, spans and token ids, which are no reason to stop.
            if not self._told_of_labels:
                warn(logger, 'A row gets no gold label from "%s": %s', key, error.wordings)
                self._told_of_labels = True
            return None
        return {label for label in found if label is not None}

    def _listed(self, value: Any, example: Example) -> list[Any]:
        """The labels in a value. A table's cell holds a list as text, and doccano joins with #."""
        if self.match(value, example.labels) is not None:
            return [value]
        if (listed := as_list(value)) is not None:
            return listed
        text = str(value).strip()
        if all(self.match(part, example.labels) for part in text.split("#")):
            return text.split("#")
        return re.split("[,;|]", text) if self.multi_label else [value]

    def _one_label(self, name: Any, example: Example) -> str | None:
        if self.match(name, example.labels) is None:
            if self.threshold is not None:
                with suppress(TypeError, ValueError):  # A value, in the unit of the model's output.
                    return example.labels[float(name) > self.threshold]
            # SNLI has a dash where its annotators disagreed, and the hub -1 for a withheld label.
            if fold(name) in ("-", "-1"):
                return None
        return self.label(name, example)

    def _goes_by_number(self, names: list[str], example: Example) -> bool:
        """All classes decide it together, since the names may be numerals too: 1 to 5 stars."""
        known = {fold(self.display_name(label)) for label in example.labels}
        numbers = [str(number) for number in range(len(names))]
        by_name, by_number = (
            sum(fold(self.display_name(each)) in known for each in spelled)
            for spelled in (names, numbers)
        )
        if by_name != by_number:
            return by_number > by_name
        are_values = not by_name and self.threshold is not None and not names[0].isdigit()
        return are_values or self.label_map.keys() >= set(numbers)

    def _prompt_values(self, example: Example, label: str | None) -> dict[str, str]:
        return {}

    def _aliases(self, key: str) -> list[str]:
        """Other names under which rows commonly hold one of the classifier's inputs."""
        return []

    def _default_key(self) -> str:
        return self.keys[0]

    def _sources(self, row: Row) -> dict[str, str]:
        return {key: self._source(row, key, *self._aliases(key)) for key in self.text_keys}

    def _source(self, row: Row, key: str, *aliases: str) -> str:
        names = [self.columns[key]] if key in self.columns else [key, *aliases]
        if (source := find_key(row, names)) is None:
            raise MiceError(
                f'no "{names[0]}", which the predictor needs. The row has {quoted(row)}. '
                f"Rename the key, or pass {option(f'task.columns.{key}', 'YOUR_KEY')}."
                + either(NO_HEADER, "")
            )
        return source

    def _editable_key(self, sources: dict[str, str]) -> str:
        if self.field is None:
            return self._default_key()
        for key, source in sources.items():
            if fold(self.field) in (fold(key), fold(source)):
                return key
        raise MiceError(
            f'the predictor does not read "{self.field}". '
            f"Pass {option('task.field', 'KEY')} with one of {quoted(sources.values())}."
        )
