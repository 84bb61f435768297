"""What a repair keeps in its run folder, beside `repair.json`."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.store.run_folder import Fingerprint, RunFolder


class RepairFolder:
    """
    `audit` and `new_audit` are of the user's model and of the new one. `repaired` is what is handed
    over, and `work` is what a repair that is stopped goes on from.
    """

    def __init__(self, run: RunFolder) -> None:
        self.run, self.findings = run, run.path / "repair.json"
        self._folders = [run.path / name for name in ("audit", "new_audit", "repaired", "work")]
        self.audit, self.new_audit, self.repaired, self.work = self._folders

    def prepare(self, used: Fingerprint, inputs: Sequence[str], force: bool) -> None:
        """Keeps what is there if it was made from the same `inputs`, and deletes none of them."""
        state, another = self.run.state(), f"Give {either('-s', 'folder=')} another folder"
        there = [each for each in self._folders if each.exists()]
        for name in inputs:
            if any(Path(name).expanduser().resolve().is_relative_to(x.resolve()) for x in there):
                raise MiceError(f"{name}: the repair would overwrite it. {another}.")
        if there and state.get("kind") != "repair":
            raise MiceError(f"{there[0]}: no repair wrote it, and this one would. {another}.")
        changed = used.differences(state.get("stage2", {}), self.run.config()) if there else []
        if changed and not force:
            raise MiceError(
                f"{self.run.path}: it holds a repair that differs in {'; '.join(changed)}. "
                f"{another}, or pass {either('--force', 'force=True')} to redo it."
            )
        if force or not there:
            self.run.clear()
            remove(*there)
        self.run.note(kind="repair", stage2=used.values)
        self.work.mkdir(exist_ok=True)


def remove(*folders: Path) -> None:
    for folder in folders:
        if folder.exists():
            shutil.rmtree(folder)


def emptied(folder: Path) -> Path:
    remove(folder)
    folder.mkdir(parents=True)
    return folder
