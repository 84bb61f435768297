"""Repairing a model: an audit, some refits and a comparison. For the command and for Python."""

import logging
import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from copy import copy
from dataclasses import replace
from itertools import count
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import msgspec
from more_itertools import always_iterable
from typing_extensions import Unpack

from mice_allennlp.audits.gates import model_words, options
from mice_allennlp.audits.kinds import overruled
from mice_allennlp.audits.tally import check_column
from mice_allennlp.classifiers import Classifier
from mice_allennlp.config.keywords import RunKeywords, keyword_layers, layer_of
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import write_json
from mice_allennlp.files.digests import code_digest, digest
from mice_allennlp.files.paths import shareable
from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.findings.repair import RepairFindings, best
from mice_allennlp.jobs import auditing
from mice_allennlp.jobs.probing import probe
from mice_allennlp.jobs.repairing_refits import Refits, predicted
from mice_allennlp.jobs.replaying import facts_of
from mice_allennlp.jobs.selection import (
    Selection,
    file_selection,
    python_selection,
    training_selection,
)
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.messages.advice import either, flag
from mice_allennlp.messages.errors import MiceError, at
from mice_allennlp.refitters import Original
from mice_allennlp.repairs import handover, methods, shortcuts
from mice_allennlp.repairs.measuring import Trials
from mice_allennlp.repairs.parts import Parts, require_labels
from mice_allennlp.reports.audits import Audit
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.reports.repairs import Repair
from mice_allennlp.reports.words import repair as words
from mice_allennlp.store.repair_folder import RepairFolder, emptied, remove
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.answers import Answers

logger = logging.getLogger(__name__)

_SETTINGS_USED = (
    *("classifier", "task", "masker", "judges", "describe", "language"),
    *("audit", "repair", "seed", "data", "train_data"),
)
# No fingerprint can vouch for a function or an object in memory, so its answers to some rows do.
_VOUCHING_ROWS = 64


def repair(
    predictor: Any,
    rows: Any,
    train_data: Any = None,
    folder: str | PathLike | None = None,
    *,
    shortcut: str | Sequence[str] | None = None,
    reason: str | Sequence[str] | None = None,
    slice: str | Sequence[str] | None = None,
    remedy: Any = None,
    train_function: Callable[[list[dict[str, Any]]], Any] | str | None = None,
    cues: int | None = None,
    force: bool = False,
    labels: Sequence[str] | None = None,
    config: str | PathLike | None = None,
    overrides: dict[str, Any] | None = None,
    **keywords: Unpack[RunKeywords],
) -> Repair:
    """
    Trains a model's shortcuts away, and proves it. As `mice-repair`, whose flags are its keywords.

        found = repair(pipeline, held_out, train_data=training, field="review")
        print(found)
        better = joblib.load(found.model)

    # Parameters

    predictor, labels, config, overrides : as for `Explainer.load`.
    rows : labelled rows that the model never saw: a list, a DataFrame, a `Dataset` or a file.
    train_data : the rows that it learned from, in any such form.
    folder : where it is all written, and resumed from. Default: a new one in `mice_runs`.
    shortcut, reason : cues to treat, and cues to spare, whatever the judge says.
    slice : columns, for each of whose values there are figures.
    remedy : those to try, by their registered names or as configs.
    train_function : from a list of training rows to a new model, for one of any other kind.
    cues : how many the audit tests.
    force : whether to redo a repair that is in the folder.
    """
    lists = {"shortcut": shortcut, "reason": reason, "slice": slice, "remedy": remedy}
    given: dict[str, Any] = {
        name: [*always_iterable(value, (str, Mapping))] or None for name, value in lists.items()
    }
    sources = {"data": rows, "train_data": train_data, "train_function": train_function}
    files = {name: fspath(x) for name, x in sources.items() if isinstance(x, (str, PathLike))}
    given |= {"cues": cues, **files}
    own = [layer_of(name, value) for name, value in given.items() if value is not None]
    layers = [overrides, *own, *keyword_layers(keywords, RunKeywords)]
    settings, classifier = settings_and_classifier(predictor, labels, config, *layers)
    if labels is not None:
        named = {**settings.classifier, "labels": list(map(str, labels))}
        settings = replace(settings, classifier=named)
    objects = {name: value for name, value in sources.items() if name not in files}
    job = RepairRun(settings, classifier=classifier, **objects)
    names = (Path("mice_runs", f"repair_{n}" if n > 1 else "repair") for n in count(1))
    run = RunFolder(Path(folder or next(name for name in names if not name.exists())))
    with run.claimed("repair", job.inputs, force):
        job.run(run, force)
    return Repair.open(run.path)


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
        self._remedies = methods.named_remedies(settings.repair)
        self._refitter = methods.named_refitter(settings.repair, train_function)

    def run(self, run: RunFolder, force: bool) -> None:
        self._check()
        self._folder = folder = RepairFolder(run)
        self._resume(force)
        if not self._is_done():
            remove(folder.repaired)
            with closing(Answers(folder.work / "kept.sqlite")) as self._kept:
                found = self._repaired()
            write_json(folder.findings, msgspec.to_builtins(found))
            remove(folder.work)
        Repair.open(run.path).draw()

    def _check(self) -> None:
        """All that can be known to be wrong before any long work."""
        settings = self.settings
        self._work = work = Workload.checked(settings, self.rows, self._classifier, self.training)
        with at(self._training_name):
            learned = _cases(work, self.training)
            require_labels(learned, work.task.labels)
        with at(self.rows.name):
            self._parts = Parts.of(held_out := _cases(work, self.rows), learned, settings.seed)
            for column in settings.audit.slices:
                check_column((case.row for case in held_out), column)
        original = Original(work.classifier, work.task, dict(settings.classifier))
        self._refitter = self._refitter or methods.suited_refitter(settings.repair, original)
        remedies = methods.remedies(self._remedies, self._refitter)
        self._refits = Refits(settings, self.rows, original, self._refitter, remedies)
        self._refits.check(self._parts.training)

    def _resume(self, force: bool) -> None:
        work, path = self._work, self.settings.classifier.get("path")
        named = work.settings.classifier if path else {"type": "callable", "path": "in memory"}
        stored = replace(work.settings, classifier=named).to_config()
        config = {key: value for key, value in stored.items() if key in _SETTINGS_USED}
        answers = predicted(work, self._parts.choosing[:_VOUCHING_ROWS])
        trainer = getattr(self._refitter, "function", self._refitter)
        digests = self.rows.digests | {
            "the training data": self.training.digests["the data"],
            "the model": digest([[round(p, 3) for p in x.probs.values()] for x in answers]),
            "the training code": str(code_digest(getattr(trainer, "__module__", "")))
            * (not str(getattr(trainer, "__module__", "")).startswith("mice_allennlp.")),
        }
        inputs = [*self.inputs, *filter(None, [path])]
        self._folder.prepare(Fingerprint(config, **digests), inputs, force)
        work.describe(self._folder.run, config, "Repair of {predictor} on {data}")

    def _is_done(self) -> bool:
        """Not if its audit lacked the judge, or if what it handed over is gone."""
        folder = self._folder
        if not (folder.findings.exists() and self._stored_audit(folder.audit)):
            return False
        found = Repair.open(folder.run.path)
        return all(each.exists() for each in (found.model, found.train_data) if each)

    def _repaired(self) -> RepairFindings:
        settings, parts, refits = self.settings, self._parts, self._refits
        self._folder.findings.unlink(missing_ok=True)
        audit = self._audit(self._work, parts.choosing, self._folder.audit)
        cues = shortcuts.chosen(audit, settings.audit.shortcuts, parts.training)
        reasons = [*settings.audit.reasons, *(x.text for x in audit.cues if x.kind == "reason")]
        found = RepairFindings(
            outcome="no shortcut",
            cues=cues,
            fellow_terms=shortcuts.fellow_terms(cues, reasons, parts.training),
            left_alone=shortcuts.left_alone(audit, cues),
            unjudged_because=audit.tested.unjudged_because,
            rows=parts.counts,
        )
        logger.warning("%s", words.plan(found))
        treated = shortcuts.to_treat(cues, found.fellow_terms, parts.training)
        made = refits.made(parts.training, treated, self._kept)
        if not made:
            return found
        if not self._refitter:
            return self._with_rows_only(found, *next(iter(made.items())))
        choosing, proving = (
            Trials(part, cues, treated, settings.seed) for part in (parts.choosing, parts.proving)
        )
        old, on_proof = (
            each.answered(lambda x: predicted(self._work, x)) for each in (choosing, proving)
        )
        found.tried = refits.attempts(made, choosing, old, self._folder.work)
        if not (winner := best(found.tried)):
            found.outcome = "no gain"
            return found
        model = refits.model(winner, made[winner.remedy], self._folder.work)
        work = refits.loaded(model)
        new = proving.answered(lambda rows: predicted(work, rows))
        found.remedy, found.proof = (
            winner.remedy,
            proving.proof(on_proof, new, settings.audit.slices),
        )
        if found.proof.gains.shortfall(allows_chance=True):
            found.outcome = "not proven"
            return found
        found.new_shortcuts = self._new_shortcuts(work, made[winner.remedy], audit, cues)
        self._hand_over(found, made[winner.remedy], model)
        if gate := handover.gate(proving.failure_rates(on_proof), proving.failure_rates(new)):
            found.command = self._test(self._folder.run.path / str(found.model), *gate)
        return found

    def _new_shortcuts(
        self, work: Workload, rows: Sequence[Case], first: AuditFindings, cues: list[CueFinding]
    ) -> list[CueFinding]:
        """The clear ones of a fresh audit, which is half as wide as the first."""
        effort = replace(self.settings.audit, cues=-(-self.settings.audit.cues // 2), shortcuts=())
        learned = Selection([PlacedRow("a row", dict(each.row)) for each in rows], "rows")
        work = replace(work, settings=replace(work.settings, audit=effort), training=learned)
        fresh = self._audit(work, self._parts.proving, self._folder.new_audit)
        return shortcuts.besides(shortcuts.chosen(fresh, (), rows), cues)

    def _hand_over(self, found: RepairFindings, rows: Sequence[Case], model: Path | None) -> None:
        folder = emptied(self._folder.repaired)
        file = handover.write_rows(rows, folder / "train", self.training.name)
        handover.write_rows(self._parts.proving, folder / "proof")
        found.outcome, found.train_data = "rows only", f"{folder.name}/{file.name}"
        if model:
            shutil.move(model, folder / model.name)
            found.outcome, found.model = "repaired", f"{folder.name}/{model.name}"

    def _test(self, model: Path, cues: Sequence[str], limit: float) -> str:
        name, *loading = model_words(self._refits.loading(model), packages=self._packages)
        rows = shareable(self._folder.repaired / "proof.jsonl")
        return shlex.join(
            [
                *("mice-probe", shareable(name), rows, *loading),
                *options("task", self.settings.task),
                *(word for text in cues for word in flag("--cue", text)),
                *("-s", "mice_runs/test_repair", "--force", "--fail-above", f"{limit:g}"),
            ]
        )

    def _with_rows_only(
        self, found: RepairFindings, remedy: str, rows: Sequence[Case]
    ) -> RepairFindings:
        """The user's model is probed on the rows of the proof, for a comparison to replay."""
        self._hand_over(found, rows, None)
        found.remedy, before = remedy, self._folder.repaired / "before"
        probe(
            self._work.classifier,
            [case.row for case in self._parts.proving],
            *["typos"] * (not found.cues),
            cue=[cue.text for cue in found.cues],
            overrides={"task": self.settings.task, "language": self.settings.language},
        ).save(before)
        _, *loading = model_words(self.settings.classifier, packages=self._packages)
        slices = (word for name in self.settings.audit.slices for word in flag("--slice", name))
        check = ["--force", "--fail-above", "0.5"] * bool(found.cues)
        command = ["mice-compare", shareable(before), "NEW_MODEL", *loading, *slices, *check]
        found.command = shlex.join(command)
        return found

    def _audit(self, work: Workload, part: Sequence[Case], folder: Path) -> AuditFindings:
        """Of one part of the rows, which keep their numbers."""
        if found := self._stored_audit(folder):
            return found
        rows = copy(self.rows)
        rows.chosen = {case.index for case in part}
        job = auditing.AuditJob(replace(work, rows=rows))
        model = self.settings.classifier if folder == self._folder.audit else {"path": "NEW_MODEL"}
        named = model_words(model, packages=self._packages)
        gates = auditing.gates_of(self.settings, named, shareable(rows.name), shareable(folder))
        audited: list[Explanation] = []
        with closing(Answers(self._folder.work / f"{folder.name}.sqlite")) as answers:
            may_ask = self._classifier is None
            found, records = job.audit(answers, gates, may_ask, self._kept, audited.extend)
        remove(folder)
        facts = facts_of(work.task, model.get("path"))
        stored = Explanations.of_a_job(records, facts, self.inputs, audited=audited)
        Audit(found.to_dict(), stored).save(folder)
        return found

    def _stored_audit(self, folder: Path) -> AuditFindings | None:
        stored = RunFolder(folder).findings()
        found = AuditFindings.from_dict(stored) if stored else None
        return found if found and auditing.is_whole(found) else None


def _cases(work: Workload, rows: Selection) -> list[Case]:
    """Each keeps its row as the input has it, with a class's number in the place of its name."""
    raw = [row for _, row in rows.source]
    return [replace(case, row=raw[case.index]) for case in rows.cases(work.task)]
