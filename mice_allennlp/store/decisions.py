"""
`decisions.jsonl`: what a person made of each edit. A decision belongs to the original text, the
edited text and the row's other inputs. The last line about them counts, and those before it keep
the corrections that it replaced.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mice_allennlp.explanation import Explanation
from mice_allennlp.files.json_values import as_json
from mice_allennlp.labels.multi_label import off
from mice_allennlp.labels.names import label_called, other_names

CHOICES = ("accepted", "rejected")
# Another model may use such a name for another label.
_BARE_NUMBER = re.compile(r"(not )?(label_)?\d+", re.IGNORECASE)


class Decision(NamedTuple):
    decision: str | None = None
    label: str | None = None  # the edited text's true label
    text: str | None = None  # the edited text, corrected


class Decisions:
    """
    Those that are `saved` in `path`. `label_map` is the run's. The `earlier` ones count for edits
    that the file says nothing about.
    """

    def __init__(
        self,
        path: Path | None = None,
        saved: Iterable[dict[str, Any]] = (),
        label_map: Mapping[str, str] | None = None,
        earlier: "Decisions | None" = None,
    ) -> None:
        self.path, self._label_map = path, with_negations(label_map)
        self._lines: dict[tuple[str, ...], list[dict]] = dict(earlier._lines if earlier else {})
        for each in saved:
            self._add(each)

    def __bool__(self) -> bool:
        return bool(self._lines)

    def on(self, record: Explanation) -> Decision:
        """Its label is in the words of the record's model, if that model has the label."""
        saved = (self._about(record) or [{}])[-1]
        made = Decision(*map(saved.get, Decision._fields))
        if made.label is None:
            return made
        labels = [*(record.original_probs or ()), *map(off, record.thresholds or ())]
        others = saved.get("label_names", [])
        names = (
            [*others, made.label] if _BARE_NUMBER.fullmatch(made.label) else [made.label, *others]
        )
        called = (label_called(name, labels, self._label_map) for name in names)
        return made._replace(label=next(filter(None, called), made.label))

    def corrections(self, record: Explanation) -> list[str]:
        """Every text that the edit has been corrected to, the oldest first."""
        return [each["text"] for each in self._about(record) if each.get("text")]

    def make(self, record: Explanation, decision: Decision) -> None:
        assert self.path
        keys = ("index", "contrast_label", "original", "edited", "context")
        names = other_names(decision.label, self._label_map) if decision.label else []
        about = {key: as_json(getattr(record, key)) for key in keys}
        saved = {**about, **decision._asdict(), "label_names": names}
        with self.path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            start = "" if file.read(1) in (b"", b"\n") else "\n"
            file.write(f"{start}{json.dumps(saved)}\n".encode())
            file.flush()
            os.fsync(file.fileno())
        self._add(saved)

    def _about(self, record: Explanation) -> list[dict]:
        return self._lines.get(_key(vars(record)), []) if self._lines else []

    def _add(self, saved: dict[str, Any]) -> None:
        key = _key(saved)
        self._lines[key] = [*self._lines.get(key, []), saved]


def with_negations(label_map: Mapping[str, str] | None) -> dict[str, str]:
    pairs = (label_map or {}).items()
    return dict(pairs) | {off(a): off(b) for a, b in pairs}


def read_decisions(path: Path) -> dict[int, dict[str, Any]]:
    """By the numbers of their lines."""
    found = {}
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else []):
        with suppress(ValueError, KeyError, TypeError):  # A kill can leave half a line.
            if isinstance((saved := json.loads(line))["edited"], str):
                found[number] = saved
    return found


def _key(edit: Mapping[str, Any]) -> tuple[str, ...]:
    """The other inputs count by their values, since each model has its own names for them."""
    others = sorted(json.dumps(as_json(x)) for x in (edit.get("context") or {}).values())
    return edit["original"], edit["edited"], *others
