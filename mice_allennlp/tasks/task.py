from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from typing import Any, Dict, List, Optional

from allennlp.common import Registrable

from mice_allennlp.files.json_values import is_missing
from mice_allennlp.labels.multi_label import Switch, off
from mice_allennlp.labels.names import fold, label_called
from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.messages.advice import either, option
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.tasks.gold import GoldReader
from mice_allennlp.tasks.prompts import Prompt, checked_template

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
        self.label_field, self.gold = label_field, GoldReader(self)
        self.label_map = {fold(name): str(other) for name, other in (label_map or {}).items()}
        self.template = checked_template(prompt or self.default_prompt, self.default_prompt)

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
        return self.gold.read(row, example).label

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
        return Prompt.of(
            template, label=(label or "").lower(), **self._prompt_values(example, label)
        )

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
