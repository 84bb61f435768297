"""Auditing a model over many rows. For the command and for Python."""

import logging
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from mice_allennlp.audits.auditor import Auditor
from mice_allennlp.audits.gates import Gates, model_words, options
from mice_allennlp.audits.meaning import Meaning
from mice_allennlp.audits.model import AT_ONCE, Model
from mice_allennlp.audits.survey import Survey
from mice_allennlp.classifiers import Classifier
from mice_allennlp.components import registered
from mice_allennlp.config import parts
from mice_allennlp.config.keywords import RunKeywords, keyword_layers
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import DataSettings, Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import replacing, write_json
from mice_allennlp.jobs.recheck import changed_scores, has_changed
from mice_allennlp.jobs.row_checks import checked
from mice_allennlp.jobs.selection import Selection, python_selection, select, source_of
from mice_allennlp.judges import Judge
from mice_allennlp.judges.independence import OwnModel
from mice_allennlp.judges.instruction import INSTRUCTION_LANGUAGES
from mice_allennlp.judges.labels import label_words
from mice_allennlp.messages.errors import reported_as
from mice_allennlp.probes.languages import rows_language
from mice_allennlp.reports.audits import Audit
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.reports.reporting import report
from mice_allennlp.request import Request
from mice_allennlp.store.edits_file import EditsFile
from mice_allennlp.store.run_folder import RunFolder

logger = logging.getLogger(__name__)

_SETTINGS_USED = (
    *("classifier", "task", "masker", "judges", "describe"),
    *("language", "audit", "seed", "data"),
)
# What the kept answers of a stopped audit depend on.
_OF_THE_ANSWERS = ("classifier", "task", "masker", "the code of")


def audit(
    predictor: Any,
    rows: Any,
    *,
    cues: int | None = None,
    rows_per_cue: int | None = None,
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
    """
    given = {"audit.cues": cues, "audit.rows": rows_per_cue}
    effort = {key: value for key, value in given.items() if value is not None}
    layers = [overrides, effort, *keyword_layers(keywords, RunKeywords)]
    settings, classifier = settings_and_classifier(predictor, labels, config, *layers)
    gates = _gates(settings, model_words(settings.classifier, labels), "DATA", "AUDIT_DIR")
    job = _Job(settings, classifier, python_selection(rows, settings))
    with closing(sqlite3.connect("")) as database:  # A temporary file.
        findings, records = job.audit(Model(job.classifier, database, settings.row_timeout), gates)
    facts = job.task.label_settings
    return Audit(findings, Explanations.of_a_job(records, facts, [predictor, config], rows=rows))


class AuditRun:
    """Making one reads all the data, and loads no model. `packages` are those to include."""

    def __init__(self, settings: Settings, packages: Sequence[str] = ()) -> None:
        self.settings, self._packages = settings, packages
        self.rows = select(source_of(settings), settings)
        self.inputs = [self.rows.name]

    def run(self, folder: RunFolder, force: bool) -> None:
        job = _Job(self.settings, parts.classifier(self.settings), self.rows)
        config = {k: v for k, v in job.settings.to_config().items() if k in _SETTINGS_USED}
        used, earlier = Fingerprint(config, **self.rows.digests), folder.state().get("stage2", {})
        folder.prepare(None, used, force, partial(changed_scores, folder, job.classifier, job.task))
        predictor = config["classifier"]["path"]
        title = f"Audit of {Path(predictor).name} on {Path(self.rows.name).name}"
        folder.describe(config, title=title)
        # Only with records is the folder known to be of this model and these rows.
        done = folder.findings() if folder.has_edits() else None
        if done is None or done["tested"]["failed"]:
            kept = folder.path / "scores.sqlite"
            if force or _of_the_answers(earlier) != _of_the_answers(used.values):
                kept.unlink(missing_ok=True)
            words = model_words(self.settings.classifier, packages=self._packages)
            gates = _gates(self.settings, words, self.rows.name, str(folder.path))
            with closing(sqlite3.connect(kept)) as database:
                with reported_as(f"{kept}: it is damaged", "Delete it, and run the audit again."):
                    model = Model(job.classifier, database, self.settings.row_timeout)
                findings, records = job.audit(model, gates)
            with replacing(folder.edits.path) as new:
                EditsFile(new).append(records)
            write_json(folder.path / "audit.json", findings)
            if not findings["tested"]["failed"]:  # Else the same command tries those rows again.
                kept.unlink()
        report(folder)


class _Job:
    """Making one checks the rows and the predictor, and loads no other model."""

    def __init__(self, settings: Settings, classifier: Classifier, rows: Selection) -> None:
        settings, self.classifier, self.task = checked(settings, classifier, rows, Request())
        texts = (example.text for example in rows.examples(self.task))
        self.rows, self.language = rows, rows_language({}, texts, settings.language)
        self._is_judge_ours = settings.judges is None
        if settings.judges is None:
            is_wanted = settings.language_model and (self.language or "en") in INSTRUCTION_LANGUAGES
            settings = replace(settings, judges=("instruction",) if is_wanted else ())
        self.settings = settings

    def audit(self, model: Model, gates: Gates) -> tuple[dict[str, Any], list[Explanation]]:
        settings, task, rows = self.settings, self.task, self.rows
        if kept := list(model.kept_scores(islice(rows.examples(task), AT_ONCE))):
            if has_changed(self.classifier, kept):
                model.forget()
            else:
                logger.warning("Resuming: the predictor's answers so far are kept.")
        meaning = Meaning(self._judge, label_words(task, parts.descriptions(settings, task)))
        masker = parts.masker(settings, self.classifier)
        survey = Survey(rows, task, model, settings.seed)
        auditor = Auditor(rows, survey, masker, meaning, gates, settings.audit, self.language)
        return auditor.audit(), auditor.records

    def _judge(self) -> Judge | None:
        """The first judge of meaning. Those that say how a text reads are not even loaded."""
        for config in self.settings.judge_configs:
            kind = registered(Judge, config["type"], "judges")[0]
            if config.get("question", getattr(kind, "question", None)) == "reads":
                continue
            only = replace(self.settings, judges=(config,))
            try:
                (judge,) = parts.judges(only, self.classifier).values()
            except OwnModel:
                if self._is_judge_ours:
                    continue
                raise
            knows = not (self.language and judge.english_only) or self.language in judge.also_knows
            if judge.question == "meaning" and knows:
                return judge
        return None


def _of_the_answers(fingerprint: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fingerprint.items() if key.startswith(_OF_THE_ANSWERS)}


def _gates(settings: Settings, model: list[str], data: str, folder: str) -> Gates:
    """With the options that make another command read these rows."""
    given, usual = asdict(settings.data), asdict(DataSettings(settings.data.path))
    flags = {key: value for key, value in given.items() if value != usual[key]}
    flags |= {"seed": settings.seed} if settings.seed else {}
    of_the_data = [word for key, value in flags.items() for word in (f"--{key}", str(value))]
    return Gates(model, data, folder, [*of_the_data, *options("task", settings.task)])
