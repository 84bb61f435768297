"""A repair's steps in their order."""

import logging
import shlex
from collections.abc import Sequence
from contextlib import closing
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace as changed

from mice_allennlp.audits.gates import model_words, options
from mice_allennlp.components import Config
from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import write_json
from mice_allennlp.files.paths import shareable
from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.findings.repair import RepairFindings, best
from mice_allennlp.jobs import auditing
from mice_allennlp.jobs.probing import probe
from mice_allennlp.jobs.repairing.refits import Refits, predicted, without_notices
from mice_allennlp.jobs.replaying import facts_of
from mice_allennlp.jobs.selection import Selection
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.messages.advice import flag
from mice_allennlp.repairs import handover, shortcuts
from mice_allennlp.repairs.measuring import Trials
from mice_allennlp.repairs.parts import Parts
from mice_allennlp.reports.audits import Audit
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.reports.repairs import Repair
from mice_allennlp.reports.words import repair as words
from mice_allennlp.store.repair_folder import RepairFolder, remove
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.answers import Answers

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Steps:
    """`work` has the user's model. `kept` holds the judge's answers, and a slow remedy's."""

    work: Workload
    parts: Parts
    refits: Refits
    folder: RepairFolder
    kept: Answers
    packages: Sequence[str]
    may_ask: bool

    def take(self) -> None:
        """The model is moved last, so that a repair that is stopped never loses it."""
        if self._are_done():
            return
        self.folder.reopen()
        found = self._taken()
        write_json(self.folder.findings, msgspec.to_builtins(found))
        if found.model:
            model = self.folder.work / str(found.remedy) / Path(found.model).name
            model.rename(self.folder.run.path / found.model)

    def _are_done(self) -> bool:
        """Not if the audit lacked its judge, or if what was handed over is gone."""
        if not (self.folder.findings.exists() and _stored_audit(self.folder.audit)):
            return False
        found = Repair.open(self.folder.run.path)
        return all(each.exists() for each in (found.model, found.train_data) if each)

    def _taken(self) -> RepairFindings:
        parts, refits, settings = self.parts, self.refits, self.refits.settings
        found = self._find()
        treated = shortcuts.to_treat(found.cues, found.fellow_terms, parts.training)
        if not (made := refits.made(parts.training, treated, self.kept)):
            return found
        if not refits.refitter:
            found.remedy = next(iter(made))
            return self._hand_over_rows(found, made[found.remedy])
        for name in (name for name in made if refits.remedies[name].is_slow):
            file = self._write(made[name], self.folder.slow_rows / name)
            logger.warning('The rows of the remedy "%s" are in %s.', name, file)

        choosing, proving = (
            Trials(part, found.cues, treated, partial(predicted, self.work), settings.seed)
            for part in (parts.choosing, parts.proving)
        )
        found.tried = refits.attempts(made, choosing)
        if not (winner := best(found.tried)):
            return changed(found, outcome="no gain")

        found.remedy, rows = winner.remedy, made[winner.remedy]
        work = refits.loaded(model := self.folder.work / winner.remedy / winner.model)
        new = proving.answered(partial(predicted, work))
        found.proof = proving.proof(new, settings.audit.slices)
        if found.proof.gains.shortfall(allows_chance=True):
            return changed(found, outcome="not proven")

        found.new_shortcuts = shortcuts.besides(self._audit_afresh(work, rows, model), found.cues)
        gate = handover.gate(proving.failure_rates(proving.old), proving.failure_rates(new))
        found.command = self._test(model, gate, found.proof.gains.accuracy.change)
        found.train_data = self._write_parts(rows)
        return changed(found, outcome="repaired", model=f"{self.folder.repaired.name}/{model.name}")

    def _find(self) -> RepairFindings:
        parts, own = self.parts, self.work.settings.audit
        scores, config = self.folder.work / "scores.sqlite", self.refits.original.config
        audit = _stored_audit(self.folder.audit) or self._audit(
            self.work, parts.choosing, config, self.folder.audit, scores
        )
        clear = shortcuts.chosen(audit, own.shortcuts, parts.training)
        cues = shortcuts.dispensable(clear, parts.choosing, partial(predicted, self.work))
        reasons = [*own.reasons, *(cue.text for cue in audit.cues if cue.kind == "reason")]
        found = RepairFindings(
            outcome="no shortcut",
            cues=cues,
            fellow_terms=shortcuts.fellow_terms(cues, reasons, parts.training),
            left_alone=shortcuts.left_alone(audit, cues),
            unjudged_because=audit.tested.unjudged_because,
            rows=parts.counts,
        )
        if cues:
            logger.warning("%s", words.plan(found))
        return found

    def _audit_afresh(self, work: Workload, rows: Sequence[Case], model: Path) -> list[CueFinding]:
        """The new model's clear shortcuts. It tests half as many cues as the first audit."""
        own = work.settings.audit
        settings = replace(work.settings, audit=replace(own, cues=-(-own.cues // 2), shortcuts=()))
        learned = Selection([PlacedRow("a row", dict(each.row)) for each in rows], "rows")
        work = replace(work, settings=settings, training=learned)
        config, scores = self._handed_over(model), model.with_name("scores.sqlite")
        found = self._audit(work, self.parts.proving, config, self.folder.new_audit, scores)
        clear = shortcuts.chosen(found, (), rows)
        return shortcuts.dispensable(clear, self.parts.proving, partial(predicted, work))

    def _audit(
        self, work: Workload, part: Sequence[Case], config: Config, folder: Path, scores: Path
    ) -> AuditFindings:
        """Of one part of the rows, which keep their numbers. `config` names the model in it."""
        rows = copy(work.rows)
        rows.chosen = {case.index for case in part}
        job = auditing.AuditJob(replace(work, rows=rows))
        model, settings = model_words(config, packages=self.packages), self.refits.settings
        gates = auditing.gates_of(settings, model, shareable(rows.name), shareable(folder))
        audited: list[Explanation] = []
        with closing(Answers(scores)) as answers:
            found, records = job.audit(answers, gates, self.may_ask, self.kept, audited.extend)
        remove(folder)
        facts, inputs = facts_of(work.task, config.get("path")), [rows.name, settings.train_data]
        stored = Explanations.of_a_job(records, facts, inputs, audited=audited)
        with without_notices():
            Audit(found.to_dict(), stored).save(folder)
        return found

    def _handed_over(self, model: Path) -> Config:
        """Its settings, once it is in its place."""
        return self.refits.loading(model) | {"path": shareable(self.folder.repaired / model.name)}

    def _test(self, model: Path, gate: tuple[list[str], float] | None, gain: float) -> str | None:
        """Of the cues; or where only the accuracy has risen, that half of the `gain` is kept."""
        name, *loading = model_words(self._handed_over(model), packages=self.packages)
        if gate:
            rows, (cues, limit) = shareable(self.folder.repaired / "proof.jsonl"), gate
            start = ["mice-probe", name, rows, *options("task", self.refits.settings.task)]
            check = [
                *(x for text in cues for x in flag("--cue", text)),
                "--fail-above",
                f"{limit:g}",
            ]
        elif gain > 0:
            start = ["mice-compare", shareable(self.folder.new_audit), name]
            check = ["--max-drop", f"{gain / 2:.3f}"]
        else:
            return None
        return shlex.join([*start, *loading, "-s", "mice_runs/test_repair", "--force", *check])

    def _hand_over_rows(self, found: RepairFindings, rows: Sequence[Case]) -> RepairFindings:
        """The user's model is probed on the rows of the proof, for a comparison to replay."""
        settings, before = self.refits.settings, self.folder.repaired / "before"
        train_data = self._write_parts(rows)
        probe(
            self.work.classifier,
            [case.row for case in self.parts.proving],
            *["typos"] * (not found.cues),
            cue=[cue.text for cue in found.cues],
            overrides={"task": settings.task, "language": settings.language},
        ).save(before)
        _, *loading = model_words(settings.classifier, packages=self.packages)
        slices = (word for name in settings.audit.slices for word in flag("--slice", name))
        check = ["--fail-above", "0.5"] * bool(found.cues)
        command = ["mice-compare", shareable(before), "NEW_MODEL", *loading, *slices, *check]
        return changed(
            found, outcome="rows only", train_data=train_data, command=shlex.join(command)
        )

    def _write_parts(self, rows: Sequence[Case]) -> str:
        handover.write_rows(self.parts.proving, self.folder.repaired / "proof")
        file = self._write(rows, self.folder.repaired / "train")
        return file.relative_to(self.folder.run.path).as_posix()

    def _write(self, rows: Sequence[Case], stem: Path) -> Path:
        return handover.write_rows(rows, stem, self.refits.settings.train_data or "")


def _stored_audit(folder: Path) -> AuditFindings | None:
    stored = RunFolder(folder).findings()
    found = AuditFindings.from_dict(stored) if stored else None
    return found if found and auditing.is_whole(found) else None
