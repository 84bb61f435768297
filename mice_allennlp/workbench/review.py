"""A run's edits, and the decisions on them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mice_allennlp.explanation import Explanation
from mice_allennlp.files.digests import digest
from mice_allennlp.files.json_values import as_json
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.store.decisions import CHOICES, Decision, Decisions
from mice_allennlp.store.export import Exported, export
from mice_allennlp.store.file_formats import WRITERS
from mice_allennlp.store.label_column import LabelColumn
from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.trials.recording import MAX_ROW_CHARACTERS
from mice_allennlp.workbench.reviewed_edit import ReviewedEdit

_ANOTHER_RUN = "the server has other edits than this page shows. Nothing was done. Reload the page."
_MOST_REASONS = 20


class Conflict(MiceError):
    """The client acted on an edit, or a decision, that is not the one stored."""


class Review:
    """An edit keeps its number while the server runs, and a run that grows adds to the end."""

    served_labels: Sequence[str] = ()

    def __init__(self, folder: StoredRun) -> None:
        folder.require_edits()
        self.folder, self._state = folder, folder.state()
        self._path = str(folder.path.resolve())
        self._decisions = folder.decisions()
        self._decisions_read = _stamp(self._decisions.path)
        self._edits: list[ReviewedEdit] = []
        self._read_records()

    @property
    def decisions(self) -> Decisions:
        """With those that another server on this folder has stored meanwhile."""
        if (stamp := _stamp(self._decisions.path)) != self._decisions_read:
            self._decisions, self._decisions_read = self.folder.decisions(), stamp
        return self._decisions

    def overview(self) -> dict[str, Any]:
        """An edit with only a label or a correction is not decided yet."""
        undecided = [i for i, (_, made) in enumerate(self._decided()) if not made.decision]
        return {
            "title": self._state.get("title", self.folder.path.name),
            "key": digest(self._path),
            "edits": len(self._edits),
            "decided": len(self._edits) - len(undecided),
            "first_undecided": next(iter(undecided), 0),
        }

    def listing(self) -> dict[str, Any]:
        """A line for each edit, and what became of the rows that have none."""
        if _stamp(self.folder.edits.path) != self._records_read:
            self._read_records()
        unedited = [record for record in self._all if record.edited is None]
        errors = [record for record in unedited if record.status == "error"]
        skips = [record for record in unedited if record.status != "error"]
        return {
            "edits": [edit.line(made) for edit, made in self._decided()],
            "rows_missing": self._rows_missing,
            "failed": len(errors),
            "errors": _reasons(errors),
            "skipped": len(skips),
            "skips": _reasons(skips),
            "formats": list(WRITERS),
        }

    def holding(self, words: Any) -> list[int]:
        """The numbers of the edits that have those words anywhere in their texts."""
        if not isinstance(words, str):
            raise MiceError('the request has no words. Send {"words": "..."}.')
        return [i for i, (edit, made) in enumerate(self._decided()) if edit.holds(words, made)]

    def at(self, number: int, key: Any = None) -> ReviewedEdit:
        """With a `key`, only if that is the edit's."""
        if key is not None and [each.key for each in self._edits[number : number + 1]] != [key]:
            raise Conflict(_ANOTHER_RUN)
        if number >= len(self._edits):
            raise MiceError(f"there is no edit {number}. The run has {len(self._edits)}, from 0.")
        return self._edits[number]

    def edit(self, number: int, key: Any = None) -> dict[str, Any]:
        edit, decisions = self.at(number, key), self.decisions
        made, corrections = decisions.on(edit.record), decisions.corrections(edit.record)
        whole = edit.whole(made, corrections, self._state.get("models"))
        return {**whole, "labels": edit.labels(self.served_labels), "run": self.overview()}

    def decide(self, number: int, body: Mapping[str, Any]) -> None:
        """
        Changes those of the decision's fields that `body` has; `None` takes one back. It refuses
        if the body's `key` is not the edit's, or if its `seen` is not the stored decision.
        """
        edit, decisions = self.at(number, body.get("key")), self.decisions
        changes = {name: value for name, value in body.items() if name not in ("key", "seen")}
        if unknown := [name for name in changes if name not in Decision._fields]:
            raise MiceError(
                f"a decision has no {quoted(unknown)}. It has {quoted(Decision._fields)}."
            )
        stored = decisions.on(edit.record)
        if body.get("seen") not in (None, stored._asdict()):
            raise Conflict(
                "this edit was changed in another tab, or by someone else, so your choice was not "
                "saved. Look at theirs, and choose again to replace it."
            )
        made, labels = stored._replace(**changes), edit.labels(self.served_labels)
        if made.decision not in (None, *CHOICES):
            raise MiceError(f'the decision is "{made.decision}". Use {quoted(CHOICES)}, or null.')
        if made.label not in (None, stored.label, *labels):  # A stored one may be another model's.
            raise MiceError(f'the label is "{made.label}". Use one of {quoted(labels)}, or null.')
        if made.text not in (None, stored.text):
            _check_correction(made.text, edit.record)
        decisions.make(edit.record, made)
        self._decisions_read = _stamp(decisions.path)

    def exported(self, body: Mapping[str, Any]) -> tuple[bytes, Exported]:
        """What `mice-report --export` writes of the edits with these `keys`."""
        known = [edit.key for edit in self._edits]
        suffix, keys = body.get("format", ".jsonl"), body.get("keys", known)
        if suffix not in list(WRITERS):
            raise MiceError(f'the format is "{suffix}". Use one of {quoted(WRITERS)}.')
        if not isinstance(keys, list):
            raise MiceError("keys is no list. Give the keys of the edits, or leave it out for all.")
        if not (wanted := set(map(str, keys))) <= set(known):
            raise Conflict(_ANOTHER_RUN)
        records = [edit.record for edit in self._edits if edit.key in wanted]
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

    def _decided(self) -> list[tuple[ReviewedEdit, Decision]]:
        on = self.decisions.on
        return [(edit, on(edit.record)) for edit in self._edits]

    def _read_records(self) -> None:
        self._records_read = _stamp(self.folder.edits.path)
        self._rows_missing, self._all = self.folder.rows_missing(), list(self.folder.edits)
        known = {(edit.record.index, edit.key) for edit in self._edits}
        for record in self._all:
            key = digest(as_json([self._path, record.original, record.edited, record.context]))
            if record.edited is not None and (record.index, key) not in known:
                self._edits.append(ReviewedEdit(record, key))


def _check_correction(text: Any, record: Explanation) -> None:
    if not (isinstance(text, str) and text.strip()):
        raise MiceError("the corrected text is empty. Write one, or discard the correction.")
    size = sum(len(str(each)) for each in (text, *record.context.values()))
    if size > MAX_ROW_CHARACTERS:
        raise MiceError(
            f"once corrected, the row has {size:,} characters, and the limit is "
            f"{MAX_ROW_CHARACTERS:,}. Shorten the correction."
        )


def _reasons(records: list[Explanation]) -> list[dict[str, Any]]:
    return [{"row": each.name, "message": each.message} for each in records[:_MOST_REASONS]]


def _stamp(file: Path | None) -> tuple[int, int] | None:
    return (file.stat().st_size, file.stat().st_mtime_ns) if file and file.exists() else None
