"""Going through a run's edits, and deciding on each."""

from collections.abc import Mapping
from typing import Any

from mice_allennlp.common.errors import MiceError, quoted
from mice_allennlp.explanation import Explanation
from mice_allennlp.reports.decisions import CHOICES, Decision
from mice_allennlp.reports.page import environment
from mice_allennlp.store.stored_run import StoredRun


def card(record: Explanation, made: Decision | None = None) -> str:
    """The record as the report draws it."""
    macros: Any = environment().get_template("record.html").module
    made = made or Decision()
    return f"<h3>{macros.tags(record, made)}</h3>{macros.body(record, made)}"


class Review:
    """Of the edits that the run had when the server started."""

    def __init__(self, folder: StoredRun) -> None:
        folder.require_edits()
        self.title = folder.state().get("title", folder.path.name)
        self.records = [record for record in folder.edits if record.edited is not None]
        self.decisions = folder.decisions()

    def overview(self) -> dict[str, Any]:
        undecided = [
            i for i, record in enumerate(self.records) if not any(self.decisions.on(record))
        ]
        return {
            "title": self.title,
            "edits": len(self.records),
            "decided": len(self.records) - len(undecided),
            "first_undecided": next(iter(undecided), 0),
        }

    def edit(self, number: int) -> dict[str, Any]:
        record = self._record(number)
        made = self.decisions.on(record)
        return {
            "record": vars(record),
            **made._asdict(),
            "labels": _labels(record),
            "html": card(record, made),
            "run": self.overview(),
        }

    def decide(self, number: int, body: Mapping[str, Any]) -> None:
        """Changes the keys that `body` has. `null` takes one back."""
        record = self._record(number)
        if unknown := [key for key in body if key not in Decision._fields]:
            raise MiceError(
                f"a decision has no {quoted(unknown)}. It has {quoted(Decision._fields)}."
            )
        made = self.decisions.on(record)._replace(**body)
        # Only what is new is checked, since a stored label may be an earlier model's.
        for name, allowed in (("decision", CHOICES), ("label", _labels(record))):
            if (value := body.get(name)) is not None and value not in allowed:
                raise MiceError(f'the {name} is "{value}". Use one of {quoted(allowed)}, or null.')
        if made.text is not None and not (isinstance(made.text, str) and made.text.strip()):
            raise MiceError("the corrected text is empty, or no text. Give one, or null.")
        self.decisions.make(record, made)

    def _record(self, number: int) -> Explanation:
        if number >= len(self.records):
            raise MiceError(f"there is no edit {number}. The run has {len(self.records)}, from 0.")
        return self.records[number]


def _labels(record: Explanation) -> list[str]:
    if record.thresholds:
        return [str(record.original_label), str(record.contrast_label)]
    return list(record.original_probs or ())
