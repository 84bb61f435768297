"""Auditing a model over many rows. For the command and for Python."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from os import PathLike, fspath
from typing import Any

from more_itertools import always_iterable, unique_everseen
from typing_extensions import Unpack

from mice_allennlp.audits.auditor import Auditor
from mice_allennlp.audits.families import Likeness
from mice_allennlp.audits.gates import Gates, model_words, options
from mice_allennlp.audits.kinds import Kinds, overruled
from mice_allennlp.audits.survey import Survey, TrainingRows
from mice_allennlp.audits.tally import check_column
from mice_allennlp.config import parts
from mice_allennlp.config.keywords import RunKeywords, keyword_layers, layer_of
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.settings import DataSettings, Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import replacing, write_json
from mice_allennlp.files.paths import shareable
from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.jobs import audit_models
from mice_allennlp.jobs.recheck import example_of
from mice_allennlp.jobs.replaying import facts_of
from mice_allennlp.jobs.selection import file_selection, python_selection, training_selection
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.judges.labels import label_words
from mice_allennlp.messages.advice import flag
from mice_allennlp.messages.errors import at
from mice_allennlp.probes.languages import rows_language
from mice_allennlp.reports import doubts
from mice_allennlp.reports.audits import Audit
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.reports.reporting import report
from mice_allennlp.store.edits_file import EditsFile
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.trials.answers import Answers
from mice_allennlp.trials.scoring import Scoring

logger = logging.getLogger(__name__)

_SETTINGS_USED = (
    *("classifier", "task", "masker", "judges", "describe"),
    *("language", "audit", "seed", "data", "train_data"),
)
# The rows whose flips are asked for again, since they may be chance.
_REPEATED = 100


def audit(
    predictor: Any,
    rows: Any,
    *,
    cues: int | None = None,
    rows_per_cue: int | None = None,
    train_data: Any = None,
    shortcut: str | Sequence[str] | None = None,
    reason: str | Sequence[str] | None = None,
    slice: str | Sequence[str] | None = None,
    labels: Sequence[str] | None = None,
    config: str | PathLike | None = None,
    overrides: dict[str, Any] | None = None,
    **keywords: Unpack[RunKeywords],
) -> Audit:
    """
    What the model rests on, and why it errs. As `mice-audit`, whose flags are its keywords.

        found = audit(pipeline, table, field="review", label_field="sentiment")
        print(found)
        found.cues.query("kind == 'shortcut'")

    # Parameters

    predictor, labels, config, overrides : as for `Explainer.load`. An `Explainer` will do too.
    rows : a list, a DataFrame or a `datasets.Dataset`. Gold labels are used if it has them.
    cues, rows_per_cue : how many cues are tested, and on how many rows each at most.
    train_data : the rows that the model learned from, in any such form or as a file.
    shortcut, reason : cues whose kind you know.
    slice : columns, for each of whose values there are figures.
    """
    lists = {"shortcut": shortcut, "reason": reason, "slice": slice}
    given: dict[str, Any] = {
        name: [*always_iterable(value)] or None for name, value in lists.items()
    }
    given |= {"cues": cues, "rows_per_cue": rows_per_cue}
    if is_a_file := isinstance(train_data, (str, PathLike)):
        given["train_data"] = fspath(train_data)
    own = [layer_of(name, value) for name, value in given.items() if value is not None]
    layers = [overrides, *own, *keyword_layers(keywords, RunKeywords)]
    settings, classifier = settings_and_classifier(predictor, labels, config, *layers)
    training = training_selection(settings, None if is_a_file else train_data)
    job = AuditJob(
        Workload.checked(settings, python_selection(rows, settings), classifier, training)
    )
    gates = gates_of(settings, model_words(settings.classifier, labels), "DATA", "AUDIT_DIR")
    audited: list[Explanation] = []
    with closing(Answers()) as answers:
        findings, records = job.audit(answers, gates, may_ask=False, keep=audited.extend)
    facts, sources = facts_of(job.work.task, predictor), [predictor, config, settings.train_data]
    found = Explanations.of_a_job(records, facts, sources, rows=rows, audited=audited)
    return Audit(findings.to_dict(), found)


class AuditRun:
    """Making one reads all the data, and loads no model. `packages` are those to include."""

    def __init__(
        self, settings: Settings, packages: Sequence[str] = (), is_a_check: bool = False
    ) -> None:
        self.settings, self._packages, self._is_a_check = settings, packages, is_a_check
        self.rows, self.training = file_selection(settings), training_selection(settings)
        self.inputs = [each.name for each in (self.rows, self.training) if each]

    def run(self, folder: RunFolder, force: bool) -> None:
        job = AuditJob(Workload.checked(self.settings, self.rows, training=self.training))
        earlier = folder.state()
        recheck = job.work.resume(folder, force, _SETTINGS_USED, "Audit of {predictor} on {data}")
        done = folder.findings() if recheck.may_stand(self._is_a_check) else None
        if not (done and is_whole(AuditFindings.from_dict(done))):
            self._audit(job, folder, may_resume=recheck.has_the_same_models)
            doubts.write(folder, earlier)
        report(folder)

    def _audit(self, job: "AuditJob", folder: RunFolder, may_resume: bool) -> None:
        kept = folder.path / "scores.sqlite"
        if not may_resume:
            kept.unlink(missing_ok=True)
        elif kept.exists():
            logger.warning("Resuming: the answers so far are kept.")
        words = model_words(self.settings.classifier, packages=self._packages)
        gates = gates_of(self.settings, words, shareable(self.rows.name), shareable(folder.path))
        with closing(Answers(kept)) as answers, replacing(folder.audited_rows.path) as rows:
            findings, records = job.audit(answers, gates, may_ask=True, keep=EditsFile(rows).append)
            with replacing(folder.edits.path) as new:
                EditsFile(new).append(records)
                (folder.path / "audit.json").unlink(missing_ok=True)  # It points into the records.
        write_json(folder.path / "audit.json", findings.to_dict())
        if is_whole(findings):
            kept.unlink()


class AuditJob:
    """Making one checks the audit's own settings and the training rows, and loads no model."""

    def __init__(self, work: Workload) -> None:
        settings, training = work.settings, work.training
        self._overruled = overruled(settings.audit.shortcuts, settings.audit.reasons)
        for column in settings.audit.slices:
            with at(work.rows.name):
                check_column((case.row for case in work.cases), column)
        self._training = None
        if training:
            self._training = TrainingRows(training.cases(work.task), training.name, settings.seed)
        self._language = rows_language({}, work.texts(), settings.language) or "en"
        judges = (audit_models.DEFAULT_JUDGE,) if settings.judges is None else settings.judges
        self.work = replace(work, settings=replace(settings, judges=judges))

    def audit(
        self,
        answers: Answers,
        gates: Gates,
        may_ask: bool,
        verdicts: Answers | None = None,
        keep: Callable[[list[Explanation]], None] = lambda records: None,
    ) -> tuple[AuditFindings, list[Explanation]]:
        """
        The judge's `verdicts` are kept with the predictor's `answers`, unless they are given.
        `keep` gets a record of each labelled row, for a comparison.
        """
        work, language = self.work, self._language
        settings, task, model = work.settings, work.task, work.classifier
        scoring = Scoring(model, answers, settings.row_timeout)
        words = label_words(task, parts.descriptions(settings, task))
        masker = parts.masker(settings, model)
        survey = Survey(work.cases, self._training, task, scoring, settings, language, keep)
        judge = partial(audit_models.judge, settings, model, language, may_ask)
        encoder = partial(audit_models.encoder, settings, language)
        kinds = Kinds(survey, judge, words, self._overruled, verdicts or answers)
        likeness = Likeness(encoder, [row.text for row in survey.suggesting or survey.sample])
        auditor = Auditor(survey, masker, kinds, likeness, gates, settings.audit)
        findings, records = auditor.audit(), auditor.records
        flips = unique_everseen((each for each in records if each.flipped), lambda each: each.index)
        scoring.confirm([(record, example_of(record, task)) for record in islice(flips, _REPEATED)])
        return findings, records


def is_whole(findings: AuditFindings) -> bool:
    """If not, the same command tries again what is missing."""
    tested = findings.tested
    lacks_the_judge = tested.unjudged_because == audit_models.NOT_LOADED
    return not (tested.failed or tested.failed_edits or lacks_the_judge)


def gates_of(settings: Settings, model: list[str], data: str, folder: str) -> Gates:
    """With the options that make another command read these rows."""
    given, usual = asdict(settings.data), asdict(DataSettings(settings.data.path))
    flags = {key: value for key, value in given.items() if value != usual[key]}
    flags |= {"seed": settings.seed} if settings.seed else {}
    of_the_data = [word for key, value in flags.items() for word in flag(f"--{key}", str(value))]
    return Gates(model, [data, *of_the_data, *options("task", settings.task)], folder)
