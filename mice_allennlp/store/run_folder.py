"""The run folder: whose it is, what it was made from, and what may be redone."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock, Timeout

from mice_allennlp.files.atomic import write_json
from mice_allennlp.files.paths import shareable_config
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.store import replies
from mice_allennlp.store.keys import input_paths
from mice_allennlp.store.migrations import FOLDER_VERSION, upgrade_decisions
from mice_allennlp.store.stored_run import RESULT_FILES, StoredRun

Config = dict[str, Any]


class Fingerprint(Protocol):
    """What a stage's results depend on."""

    values: dict[str, Any]

    def differences(self, stored: Config, config: Config) -> list[str]:
        """In words, from a run that `stored` these values and had this `config`."""


class RunFolder(StoredRun):
    # Of the run that has claimed the folder.
    _kind: str
    _inputs: Sequence[str]
    _packages: Sequence[str]

    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        self.editor = self.path / "editor"
        self.notes, self.archive = self.editor / "labels.json", self.editor / "model.tar.gz"
        # Stage 1's rows, rankings and checkpoints, until its archive is written.
        self.workspace = self.editor / "training"

    def config(self) -> Config:
        """The settings of the work that is in the folder; empty if there is none."""
        return self.stored_config() if self._has_work() else {}

    def _has_work(self) -> bool:
        kind = self.state().get("kind")  # A repair has no edits.
        return bool(kind) and (self.has_edits() or self.editor.exists() or kind == "repair")

    def describe(self, config: Config, **facts: Any) -> None:
        inputs = input_paths(config, self._inputs) | set(self.state().get("inputs", ()))
        self.note(**facts, inputs=sorted(inputs), packages=list(self._packages))
        stored = {"format_version": FOLDER_VERSION, **shareable_config(config)}
        write_json(self.path / "config.json", stored)

    @contextmanager
    def claimed(
        self, kind: str, inputs: Sequence[str], force: bool, packages: Sequence[str] = ()
    ) -> Iterator[None]:
        """Makes the folder this run's alone. The lock goes with the process, however it ends."""
        self._kind, self._inputs, self._packages = kind, inputs, packages
        if self.path.exists() and not self.path.is_dir():
            raise MiceError(f"{self.path}: it is a file. Give -s a folder.")
        if clash := [file for file in inputs if self.owns(file)]:
            raise MiceError(f"{clash[0]}: the run would overwrite it. Give -s another folder.")
        foreign = [n for n in (*RESULT_FILES, self.editor.name) if (self.path / n).exists()]
        if not self.state() and foreign:
            raise MiceError(
                f"{self.path}: it holds {quoted(foreign)}, which no run wrote. "
                "Give -s another folder."
            )
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock", timeout=0).acquire()
        except Timeout:
            raise MiceError(
                f"{self.path}: another run is using it. Wait, or give -s another folder."
            ) from None
        with lock:
            if self._has_work() and (old := self.state()["kind"]) != kind and not force:
                raise MiceError(
                    f"{self.path}: it holds {'an' if old[0] in 'ae' else 'a'} {old}. Give -s "
                    f"another folder, or pass --force to put this {kind} in its place."
                )
            yield

    def prepare(
        self,
        stage1: Fingerprint | None,
        stage2: Fingerprint,
        force: bool,
        rescore: Callable[[], list[str]],
    ) -> None:
        """
        Lets the run resume from what is there, if that was made from the same inputs. `rescore`
        is the last check, for when the fingerprints agree.
        """
        state, config = self.state(), self.config()
        is_editor_ours = state.get("stage1") or self.notes.exists()
        if stage1 and self.editor.exists() and not is_editor_ours:
            raise MiceError(f"{self.editor}: no run wrote it. Move it, or give -s another folder.")
        retune, redo = [], []
        if stage1 and state.get("stage1") and (self.editor.exists() or self.has_edits()):
            retune = stage1.differences(state["stage1"], config)
        is_same_kind = state.get("kind") == self._kind
        if self.has_edits() and is_same_kind:
            redo = stage2.differences(state.get("stage2", {}), config)
            if not redo:
                redo = rescore()
                if stage1 and any(each.startswith("classifier") for each in redo):
                    retune = ["the predictor that Stage 1 learned from"]
        if (retune or redo) and not force:
            stages = "both stages" if retune else "the edits"
            raise MiceError(
                f"{self.path}: it holds a run that differs in {'; '.join(redo + retune)}. Give -s "
                f"another folder, or pass --force to redo {stages}."
            )
        if retune or redo or not is_same_kind:
            self.clear()
        if retune:  # Whatever the user has put beside the editor stays.
            self.archive.unlink(missing_ok=True)
            if self.workspace.exists():
                shutil.rmtree(self.workspace)
        tuned = {"stage1": stage1.values} if stage1 else {}
        self.note(kind=self._kind, stage2=stage2.values, **tuned)

    def clear(self) -> None:
        """Removes the results and all that is known of them. The editor and the decisions stay."""
        label_map = self.label_settings()["label_map"]
        upgrade_decisions(self.decisions_file, self.edits.readable(), label_map)
        for name in RESULT_FILES:
            (self.path / name).unlink(missing_ok=True)
        tuned = {key: value for key, value in self.state().items() if key == "stage1"}
        self._write_state({"kind": self._kind, **tuned})

    def forget_replies(self, with_counts: bool = True) -> None:
        replies.clear(self.replies, with_counts)
