"""A run's edits, and the decisions on them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mice_allennlp.explanation import Explanation
from mice_allennlp.files.digests import digest
from mice_allennlp.files.json_values import as_json
from mice_allennlp.labels.multi_label import Switch, on_and_off
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.store.decisions import CHOICES, Decision, Decisions
from mice_allennlp.store.export import Exported, export
from mice_allennlp.store.file_formats import WRITERS
from mice_allennlp.store.label_column import LabelColumn
from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.workbench import cards

_ANOTHER_RUN = "the server has other edits than this page shows. Nothing was done. Reload the page."
_LISTED = ("status", "verdict", "outcome", "probe", "fails", "contrast_label", "reader_label")
_MOST_ERRORS = 20


class Conflict(MiceError):
    """The client acted on an edit, or a decision, that is not the one stored."""


class Review:
    """
    An edit keeps its number while the server runs, and a run that grows adds to the end. Its
    `key` stands for its folder and its texts, so that a client can say which edit it has seen.
    """

    def __init__(self, folder: StoredRun) -> None:
        folder.require_edits()
        self.folder, self.title = folder, folder.state().get("title", folder.path.name)
        self._path = str(folder.path.resolve())
        self._decisions = folder.decisions()
        self._decisions_read = _stamp(self._decisions.path)
        self.records: list[Explanation] = []
        self._keys: list[str] = []
        self._read_records()

    @property
    def decisions(self) -> Decisions:
        """With those that another server on this folder has stored meanwhile."""
        if (stamp := _stamp(self._decisions.path)) != self._decisions_read:
            self._decisions, self._decisions_read = self.folder.decisions(), stamp
        return self._decisions

    def overview(self) -> dict[str, Any]:
        """An edit with only a label or a correction is not decided yet."""
        on = self.decisions.on
        undecided = [i for i, record in enumerate(self.records) if not on(record).decision]
        return {
            "title": self.title,
            "edits": len(self.records),
            "decided": len(self.records) - len(undecided),
            "first_undecided": next(iter(undecided), 0),
        }

    def listing(self) -> dict[str, Any]:
        """A line for each edit, and what became of the rows that have none."""
        if _stamp(self.folder.edits.path) != self._records_read:
            self._read_records()
        on, unedited = self.decisions.on, [each for each in self._all if each.edited is None]
        errors = [record for record in unedited if record.status == "error"]
        return {
            "edits": [
                {
                    "key": key,
                    "row": record.name,
                    "change": cards.first_change(record),
                    "has_options": record.options is not None,
                    **{name: getattr(record, name) for name in _LISTED},
                    **on(record)._asdict(),
                }
                for record, key in zip(self.records, self._keys, strict=True)
            ],
            "rows_missing": self._rows_missing,
            "skipped": len(unedited) - len(errors),
            "failed": len(errors),
            "errors": [
                {"row": each.name, "message": each.message} for each in errors[:_MOST_ERRORS]
            ],
            "formats": list(WRITERS),
        }

    def record(self, number: int, key: Any = None) -> Explanation:
        """With a `key`, only if that is the edit's."""
        if key is not None and self._keys[number : number + 1] != [key]:
            raise Conflict(_ANOTHER_RUN)
        if number >= len(self.records):
            raise MiceError(f"there is no edit {number}. The run has {len(self.records)}, from 0.")
        return self.records[number]

    def edit(self, number: int, key: Any = None) -> dict[str, Any]:
        record = self.record(number, key)
        made = self.decisions.on(record)
        return {
            "record": vars(record),
            "key": self._keys[number],
            **made._asdict(),
            "labels": _labels(record),
            "options": record.options,
            "html": cards.card(replace(record, alternatives=[]), made),
            "run": self.overview(),
        }

    def decide(self, number: int, body: Mapping[str, Any]) -> None:
        """
        Changes those of the decision's fields that `body` has; `None` takes one back. It refuses
        if the body's `key` is not the edit's, or if its `seen` is not the stored decision.
        """
        record, decisions = self.record(number, body.get("key")), self.decisions
        changes = {name: value for name, value in body.items() if name not in ("key", "seen")}
        if unknown := [name for name in changes if name not in Decision._fields]:
            raise MiceError(
                f"a decision has no {quoted(unknown)}. It has {quoted(Decision._fields)}."
            )
        stored = decisions.on(record)
        if body.get("seen") not in (None, stored._asdict()):
            raise Conflict(
                "this edit was changed in another tab, or by someone else, so your choice was not "
                "saved. Look at theirs, and choose again to replace it."
            )
        made = stored._replace(**changes)
        if made.decision not in (None, *CHOICES):
            raise MiceError(f'the decision is "{made.decision}". Use {quoted(CHOICES)}, or null.')
        # A stored label may be an earlier model's.
        if made.label not in (None, stored.label, *(labels := _labels(record))):
            raise MiceError(f'the label is "{made.label}". Use one of {quoted(labels)}, or null.')
        if made.text is not None and not (isinstance(made.text, str) and made.text.strip()):
            raise MiceError("the corrected text is empty. Write one, or discard the correction.")
        decisions.make(record, made)
        self._decisions_read = _stamp(decisions.path)

    def exported(self, body: Mapping[str, Any]) -> tuple[bytes, Exported]:
        """What `mice-report --export` writes of the edits with these `keys`."""
        suffix, keys = body.get("format", ".jsonl"), body.get("keys", self._keys)
        if suffix not in list(WRITERS):
            raise MiceError(f'the format is "{suffix}". Use one of {quoted(WRITERS)}.')
        if not isinstance(keys, list):
            raise MiceError("keys is no list. Give the keys of the edits, or leave it out for all.")
        if not (wanted := set(map(str, keys))) <= set(self._keys):
            raise Conflict(_ANOTHER_RUN)
        records = [r for r, key in zip(self.records, self._keys, strict=True) if key in wanted]
        if not isinstance(label_field := body.get("label_field") or "", str):
            raise MiceError("label_field is no text. Give a column's name, or leave it out.")
        column = LabelColumn.of_a_run(self._all, self.folder.label_settings(), label_field)
        accepted, other_labels = bool(body.get("accepted")), body.get("other_labels")
        with TemporaryDirectory() as folder:
            file = Path(folder, f"edits{suffix}")
            try:
                done = export(file, records, self.decisions, column, None, accepted, other_labels)
            except MiceError as error:
                raise MiceError(str(error).removeprefix(f"{file}: ")) from error
            return file.read_bytes(), done

    def _read_records(self) -> None:
        self._records_read = _stamp(self.folder.edits.path)
        self._rows_missing, self._all = self.folder.rows_missing(), list(self.folder.edits)
        known = {(r.index, key) for r, key in zip(self.records, self._keys, strict=True)}
        for record in self._all:
            if record.edited is not None and (record.index, key := self._key(record)) not in known:
                self.records.append(record)
                self._keys.append(key)

    def _key(self, record: Explanation) -> str:
        return digest(as_json([self._path, record.original, record.edited, record.context]))


def _stamp(file: Path | None) -> tuple[int, int] | None:
    return (file.stat().st_size, file.stat().st_mtime_ns) if file and file.exists() else None


def _labels(record: Explanation) -> list[str]:
    """Of a multi-label model, the one in question: first on, then off."""
    if record.thresholds:
        label = str(record.contrast_label)
        return on_and_off([Switch.named(label, record.thresholds).label])
    return list(record.original_probs or ())
