"""Auditing a model over many rows. For the command and for Python."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from more_itertools import always_iterable, unique_everseen
from typing_extensions import Unpack

from mice_allennlp.audits.auditor import Auditor
from mice_allennlp.audits.families import Likeness
from mice_allennlp.audits.gates import Gates, model_words, options
from mice_allennlp.audits.kinds import Kinds, overruled
from mice_allennlp.audits.survey import Survey
from mice_allennlp.audits.tally import check_column
from mice_allennlp.audits.training_rows import LabelledRows, TrainingRows
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.repeating import require_repeatable_flips
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.config import parts
from mice_allennlp.config.keywords import RunKeywords, keyword_layers, layer_of
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import DataSettings, Settings
from mice_allennlp.explaining.request import Request
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import replacing, write_json
from mice_allennlp.files.paths import shareable
from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.jobs import audit_models
from mice_allennlp.jobs.recheck import Recheck, example_of
from mice_allennlp.jobs.row_checks import checked
from mice_allennlp.jobs.selection import Selection, python_selection, select, source_of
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
# What the kept answers of a stopped audit depend on.
_OF_THE_ANSWERS = ("classifier", "task", "masker", "judges", "the code of")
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
    training = _training_file(settings)
    if train_data is not None and not is_a_file:
        with at("train_data"):
            training = python_selection(train_data, replace(settings, data=DataSettings()))
    gates = _gates(settings, model_words(settings.classifier, labels), "DATA", "AUDIT_DIR")
    job = _Job(settings, classifier, python_selection(rows, settings), training)
    with closing(Answers()) as answers:
        findings, records = job.audit(answers, gates, may_ask=False)
    facts, sources = job.task.label_settings, [predictor, config, settings.train_data]
    return Audit(findings.to_dict(), Explanations.of_a_job(records, facts, sources, rows=rows))


class AuditRun:
    """Making one reads all the data, and loads no model. `packages` are those to include."""

    def __init__(
        self, settings: Settings, packages: Sequence[str] = (), is_a_check: bool = False
    ) -> None:
        self.settings, self._packages, self._is_a_check = settings, packages, is_a_check
        self.rows, self.training = select(source_of(settings), settings), _training_file(settings)
        self.inputs = [each.name for each in (self.rows, self.training) if each]

    def run(self, folder: RunFolder, force: bool) -> None:
        job = _Job(self.settings, parts.classifier(self.settings), self.rows, self.training)
        config = {k: v for k, v in job.settings.to_config().items() if k in _SETTINGS_USED}
        training = {"the training data": self.training.digests["the data"]} if self.training else {}
        used, earlier = Fingerprint(config, **self.rows.digests, **training), folder.state()
        recheck = Recheck(folder, job.settings, job.classifier, job.task)
        recheck.prepare(used, force)
        predictor = config["classifier"]["path"]
        title = f"Audit of {Path(predictor).name} on {Path(self.rows.name).name}"
        folder.describe(config, title=title)
        stored = earlier.get("stage2", {})
        # Only with records is the folder known to be of this model and these rows. They hold too
        # few of its answers for a check to rest on, if nothing else vouches for the model.
        is_known = recheck.is_known and used.is_complete
        may_stand = not (force or recheck.stale) and (is_known or not self._is_a_check)
        is_traced_alike = stored.get("the training data") == used.values.get("the training data")
        done = folder.findings() if folder.has_edits() and may_stand and is_traced_alike else None
        if not (done and _is_whole(AuditFindings.from_dict(done))):
            is_same = _of_the_answers(stored) == _of_the_answers(used.values)
            self._audit(job, folder, may_resume=is_known and is_same and not force)
            doubts.write(folder, earlier)
        report(folder)

    def _audit(self, job: "_Job", folder: RunFolder, may_resume: bool) -> None:
        kept = folder.path / "scores.sqlite"
        if not may_resume:
            kept.unlink(missing_ok=True)
        elif kept.exists():
            logger.warning("Resuming: the answers so far are kept.")
        words = model_words(self.settings.classifier, packages=self._packages)
        gates = _gates(self.settings, words, shareable(self.rows.name), shareable(folder.path))
        with closing(Answers(kept)) as answers:
            findings, records = job.audit(answers, gates, may_ask=True)
        with replacing(folder.edits.path) as new:
            EditsFile(new).append(records)
            (folder.path / "audit.json").unlink(missing_ok=True)  # It points into the records.
        write_json(folder.path / "audit.json", findings.to_dict())
        if _is_whole(findings):
            kept.unlink()


class _Job:
    """Making one checks the rows and the predictor, and loads no other model."""

    def __init__(
        self, settings: Settings, model: Classifier, rows: Selection, training: Selection | None
    ) -> None:
        self._overruled = overruled(settings.audit.shortcuts, settings.audit.reasons)
        for column in settings.audit.slices:
            with at(rows.name):
                check_column((row for _, (_, row) in rows), column)
        settings, self.classifier, self.task = checked(settings, model, rows, Request())
        self._rows = rows
        self._training = training and TrainingRows(
            training, training.name, self.task, settings.seed
        )
        texts = (example.text for example in rows.examples(self.task))
        self._language = rows_language({}, texts, settings.language) or "en"
        judges = (audit_models.DEFAULT_JUDGE,) if settings.judges is None else settings.judges
        self.settings = replace(settings, judges=judges)

    def audit(
        self, answers: Answers, gates: Gates, may_ask: bool
    ) -> tuple[AuditFindings, list[Explanation]]:
        settings, task, rows, language = self.settings, self.task, self._rows, self._language
        scoring = Scoring(self.classifier, answers, settings.row_timeout)
        words = label_words(task, parts.descriptions(settings, task))
        masker = parts.masker(settings, self.classifier)
        survey = Survey(rows, task, scoring, settings.seed, settings.audit.slices)
        judge = partial(audit_models.judge, settings, self.classifier, language, may_ask)
        encoder = partial(audit_models.encoder, settings, language)
        auditor = Auditor(
            rows=LabelledRows(rows, task),
            survey=survey,
            training=self._training or None,
            masker=masker,
            kinds=Kinds(survey, judge, words, language, self._overruled, answers),
            likeness=Likeness(encoder, [row.text for row in survey.suggesting or survey.sample]),
            gates=gates,
            effort=settings.audit,
            language=language,
            words=words,
            named=list(self._overruled),
        )
        findings, records = auditor.audit(), auditor.records
        flips = unique_everseen((each for each in records if each.flipped), lambda each: each.index)
        pairs = ((record, example_of(record, task)) for record in islice(flips, _REPEATED))
        require_repeatable_flips(self.classifier, pairs, Watch(settings.row_timeout, may_hang=True))
        return findings, records


def _training_file(settings: Settings) -> Selection | None:
    """All of its rows, read as the data are. A data set's own archive gives its training split."""
    if (path := settings.train_data) is None:
        return None
    reader = settings.data.reader if path == settings.data.path else None
    data = DataSettings(path, reader, "train", settings.data.encoding)
    return Selection(source_of(replace(settings, data=data)), path)


def _is_whole(findings: AuditFindings) -> bool:
    """If not, the same command tries again what is missing."""
    tested = findings.tested
    lacks_the_judge = tested.unjudged_because == audit_models.NOT_LOADED
    return not (tested.failed or tested.failed_edits or lacks_the_judge)


def _of_the_answers(fingerprint: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fingerprint.items() if key.startswith(_OF_THE_ANSWERS)}


def _gates(settings: Settings, model: list[str], data: str, folder: str) -> Gates:
    """With the options that make another command read these rows."""
    given, usual = asdict(settings.data), asdict(DataSettings(settings.data.path))
    flags = {key: value for key, value in given.items() if value != usual[key]}
    flags |= {"seed": settings.seed} if settings.seed else {}
    of_the_data = [word for key, value in flags.items() for word in flag(f"--{key}", str(value))]
    return Gates(model, data, folder, [*of_the_data, *options("task", settings.task)])
