"""Reading a run folder. It needs no model library."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import write_json
from mice_allennlp.files.paths import ELSEWHERE, located, shareable, with_paths
from mice_allennlp.messages.errors import MiceError, at, reported_as
from mice_allennlp.store import migrations, replies
from mice_allennlp.store.decisions import Decisions
from mice_allennlp.store.edits_file import EditsFile
from mice_allennlp.store.keys import named_paths

RESULT_FILES = (
    *("edits.jsonl", "metrics.json", "config.json", "report.html"),
    *("artifacts.json", "probes.json", "comparison.json", "audit.json"),
    *("audited_rows.jsonl", "repair.json"),
)
OWN_FILES = (
    *RESULT_FILES,
    *("run.json", "out.log", "replies.sqlite", "scores.sqlite", "decisions.jsonl", "doubtful.csv"),
)


class StoredRun:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.edits = EditsFile(self.path / "edits.jsonl")
        self.audited_rows = EditsFile(self.path / "audited_rows.jsonl")
        self.log = self.path / "out.log"
        self.replies = self.path / "replies.sqlite"
        self.state_file = self.path / "run.json"
        self.decisions_file = self.path / "decisions.jsonl"

    def state(self) -> dict[str, Any]:
        """What `run.json` holds: the fingerprints, and facts that the records do not."""
        state = _read(
            self.state_file, migrations.migrated_state, "Restore it, or use a new folder."
        )
        if state.get("inputs"):
            state["inputs"] = self._absolute(state["inputs"], state.get("place"))
        return state

    def note(self, **facts: Any) -> None:
        self._write_state(self.state() | facts)

    def _write_state(self, state: dict[str, Any]) -> None:
        if state.get("inputs"):
            inputs = sorted(set(map(self._relative, state["inputs"])))
            state = {**state, "inputs": inputs, "place": self._place()}
        write_json(self.state_file, {**state, "format_version": migrations.FOLDER_VERSION})

    def _relative(self, source: str) -> str:
        """Of an input that shares no folder with the run, only the name is kept."""
        path, here = Path(source), self.path.resolve()
        stored = shareable(path, here)
        is_near = path.parts[:2] == here.parts[:2] or not stored.startswith("../")
        return stored if is_near and ELSEWHERE not in path.parts else f"{ELSEWHERE}/{path.name}"

    def _absolute(self, inputs: list[str], place: str | None) -> list[str]:
        """Once the folder has moved, its paths may lead to other files. Then names count too."""
        if place not in (None, self._place()):
            inputs = [*inputs, *(f"{ELSEWHERE}/{Path(each).name}" for each in inputs)]
        here = self.path.resolve()
        return sorted({os.path.normpath(here / os.path.expanduser(each)) for each in inputs})

    def _place(self) -> str:
        """Enough to tell that the folder has moved, and too little to tell where it was."""
        return hashlib.sha256(os.fsencode(self.path.resolve().parent)).hexdigest()[:4]

    def stored_config(self) -> dict[str, Any]:
        """What `config.json` holds. It is read as JSON, since jsonnet could read other files."""
        file, fix = self.path / "config.json", "Restore the file, or delete it."
        config = _read(file, migrations.migrated_config, fix)
        for section in ("classifier", "task", "data"):
            if not isinstance(config.get(section, {}), dict):
                raise MiceError(f'{file}: its "{section}" is damaged, and holds no settings. {fix}')
        return with_paths(config, lambda name: located(name, self.path))

    def findings(self) -> dict[str, Any] | None:
        """What `audit.json` holds, if the run is an audit or a replay of one."""
        fix = "Delete it, and run the audit again."
        return _read(self.path / "audit.json", migrations.migrated_findings, fix) or None

    def label_settings(self) -> dict[str, Any]:
        """The task's `label_field` and `label_map`."""
        keys = ("label_field", "label_map")
        stored = (run.state() | run.stored_config().get("task", {}) for run in self._lineage())
        known: dict[str, Any] = next((each for each in stored if each.keys() & keys), {})
        return {key: known.get(key) for key in keys}

    def inputs(self) -> list[str] | None:
        """The files and folders that the run read, or `None` if they are unknown."""
        found: set[str] = set()
        for run in (lineage := self._lineage()):
            typed = [Path(path).expanduser() for path in named_paths(run.stored_config())]
            implied = migrations.implied_inputs(typed, run._first_record(), run is lineage[-1])
            if (read := run.state().get("inputs", implied)) is None:
                return None
            # The folder may have been moved or copied along with its inputs.
            near = (folder / path for path in typed for folder in run.path.resolve().parents)
            found |= {*map(str, read), *(str(path) for path in near if os.path.exists(path))}
        return sorted(found)

    def decisions(self) -> Decisions:
        """A comparison has those on its first run too, unless it has its own on the same edit."""
        made = Decisions()
        for run in reversed(self._lineage()):
            file, label_map = run.decisions_file, run.label_settings()["label_map"]
            saved = migrations.migrated_decisions(file, run.edits.readable(), label_map)
            made = Decisions(file, saved.values(), label_map, earlier=made)
        return made

    def _first_record(self) -> Explanation | None:
        return next(self.edits.readable(), None)

    def _lineage(self) -> list["StoredRun"]:
        """This run; then, if it is a comparison, the run that it replays, and so on."""
        runs = [self]
        while (record := runs[-1]._first_record()) and record.first_model:
            here = runs[-1].path.resolve()
            first = StoredRun((here / runs[-1].state().get("first_run", ".")).resolve())
            if not first.exists() or first.path in [run.path.resolve() for run in runs]:
                break
            runs.append(first)
        return runs

    def exists(self) -> bool:
        if self.state_file.is_file() or not self.edits.path.is_file():
            return self.state_file.is_file()
        with self.edits.path.open("rb") as file:
            return b'"format_version"' in file.readline()

    def usage(self) -> dict[str, int]:
        return replies.usage(self.replies)

    def has_edits(self) -> bool:
        return self.edits.path.exists() and self.edits.path.stat().st_size > 0

    def rows_missing(self) -> int:
        """How many rows are not done, or only in part. A comparison lacks what its source did."""
        left: dict[int, int] = {}
        for record in self.edits:
            left[record.index] = left.get(record.index, record.row_records or 1) - 1
        state, done = self.state(), sum(count <= 0 for count in left.values())
        own = max(state.get("rows", 0) - done, int(self.edits.cut_short))
        return own + state.get("rows_missing", 0)

    def require_edits(self) -> None:
        fix = "Give the folder that a run wrote (its -s)."
        if not self.path.is_dir():
            raise MiceError(f"{self.path}: no such folder. {fix}")
        if next(iter(self.edits), None) is None:
            wait = "Its run has not finished a row: wait, or run its command again."
            raise MiceError(
                f"{self.path}: there are no edits in it. {wait if self.state() else fix}"
            )

    def owns(self, file: str | Path) -> bool:
        ours = [(self.path / name).resolve() for name in OWN_FILES]
        return Path(file).expanduser().resolve() in ours


def _read(file: Path, migrated: Callable[[Any], dict[str, Any]], fix: str) -> dict[str, Any]:
    """Empty if there is no such file."""
    if not file.exists():
        return {}
    with reported_as(f"{file}: it is damaged", fix), at(file):
        return migrated(json.loads(file.read_bytes()))
