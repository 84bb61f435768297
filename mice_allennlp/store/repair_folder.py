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
    over, `slow_rows` has the rows of slow remedies, and a stopped repair goes on from `work`.
    """

    def __init__(self, run: RunFolder) -> None:
        self.run, self.findings = run, run.path / "repair.json"
        names = ("audit", "new_audit", "repaired", "slow_rows", "work")
        self._folders = [run.path / name for name in names]
        self.audit, self.new_audit, self.repaired, self.slow_rows, self.work = self._folders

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

    def reopen(self) -> None:
        """Deletes what only a finished repair has."""
        self.findings.unlink(missing_ok=True)
        remove(self.repaired, self.new_audit)


def remove(*folders: Path) -> None:
    for folder in folders:
        if folder.exists():
            shutil.rmtree(folder)
