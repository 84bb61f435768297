"""How a repair starts: it checks its input, and takes up its folder."""

import inspect
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from mice_allennlp.audits.kinds import overruled
from mice_allennlp.audits.tally import check_column
from mice_allennlp.classifiers import Classifier
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.files.digests import code_digest, digest
from mice_allennlp.jobs.repairing.refits import Refits, predicted
from mice_allennlp.jobs.repairing.steps import Steps
from mice_allennlp.jobs.selection import (
    Selection,
    file_selection,
    python_selection,
    training_selection,
)
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError, at
from mice_allennlp.refitters import Original
from mice_allennlp.repairs import methods
from mice_allennlp.repairs.parts import Parts, require_labels
from mice_allennlp.reports.repairs import Repair
from mice_allennlp.store.repair_folder import RepairFolder, remove
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.answers import Answers

_SETTINGS_USED = (
    *("classifier", "task", "masker", "judges", "describe", "language"),
    *("audit", "repair", "seed", "data", "train_data"),
)
# No fingerprint can vouch for a function or an object in memory, so its answers to some rows do.
_VOUCHING_ROWS = 64


class RepairRun:
    """
    Making one reads all the data, and loads no model. What Python gives as an object comes in the
    last four arguments. `packages` are those to include.
    """

    def __init__(
        self,
        settings: Settings,
        packages: Sequence[str] = (),
        classifier: Classifier | None = None,
        data: Any = None,
        train_data: Any = None,
        train_function: Any = None,
    ) -> None:
        self.settings, self._packages, self._classifier = settings, packages, classifier
        self.rows = file_selection(settings) if data is None else python_selection(data, settings)
        if not (training := training_selection(settings, train_data)):
            raise MiceError(
                "a repair needs the rows that the model learned from. Pass "
                f"{either('--train-data FILE', 'train_data=')}."
            )
        self.training, self.inputs = training, [self.rows.name, training.name]
        self._training_name = "train_data" if train_data is not None else training.name
        overruled(settings.audit.shortcuts, settings.audit.reasons)
        self._function = train_function

    def run(self, run: RunFolder, force: bool) -> None:
        work = Workload.checked(self.settings, self.rows, self._classifier, self.training)
        parts, folder = self._parts(work), RepairFolder(run)
        original = Original(work.classifier, work.task, dict(self.settings.classifier))
        refitter = methods.refitter(self.settings.repair, original, self._function)
        remedies = methods.remedies(self.settings.repair, refitter)
        refits = Refits(self.settings, self.rows, original, refitter, remedies, folder.work)
        refits.check(parts.training)
        self._resume(work, parts, getattr(refitter, "function", None), folder, force)
        with closing(Answers(folder.work / "kept.sqlite")) as kept:
            may_ask = self._classifier is None
            Steps(work, parts, refits, folder, kept, self._packages, may_ask).take()
        remove(folder.work)
        Repair.open(run.path).draw()

    def _parts(self, work: Workload) -> Parts:
        with at(self._training_name):
            learned = _as_given(work, self.training)
            require_labels(learned, work.task.labels)
        held_out = list(work.cases)
        with at(self.rows.name):
            for column in self.settings.audit.slices:
                check_column((case.row for case in held_out), column)
            return Parts.of(held_out, learned, self.settings.seed)

    def _resume(
        self, work: Workload, parts: Parts, function: Any, folder: RepairFolder, force: bool
    ) -> None:
        path = self.settings.classifier.get("path")
        named = work.settings.classifier if path else {"type": "callable", "path": "in memory"}
        stored = replace(work.settings, classifier=named).to_config()
        config = {key: value for key, value in stored.items() if key in _SETTINGS_USED}
        answers = predicted(work, parts.choosing[:_VOUCHING_ROWS])
        digests = self.rows.digests | {
            "the training data": self.training.digests["the data"],
            "the model": digest([[round(p, 3) for p in x.probs.values()] for x in answers]),
            "the training function": _code_of(function),
        }
        folder.prepare(Fingerprint(config, **digests), [*self.inputs, *filter(None, [path])], force)
        work.describe(folder.run, config, "Repair of {predictor} on {data}")


def _as_given(work: Workload, rows: Selection) -> list[Case]:
    """Each keeps its row as the input has it, with a class's number in the place of its name."""
    raw = [row for _, row in rows.source]
    return [replace(case, row=raw[case.index]) for case in rows.cases(work.task)]


def _code_of(function: Any) -> str:
    """With its module's, unless that is a notebook, which has no file."""
    with suppress(OSError, TypeError):
        return digest([inspect.getsource(function), code_digest(function.__module__)])
    return ""
