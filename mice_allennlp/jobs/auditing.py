"""Auditing a model over many rows. For the command and for Python."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from mice_allennlp.audits.auditor import Auditor, Effort
from mice_allennlp.audits.gates import Gates, model_words, options
from mice_allennlp.audits.meaning import Meaning
from mice_allennlp.audits.model import Model
from mice_allennlp.audits.progress import tracked
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.self_check import checked_on_rows
from mice_allennlp.common.components import registered
from mice_allennlp.common.errors import MiceError, quoted, reported_as
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.keywords import RunKeywords, keyword_layers
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import DataSettings, Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import replacing, write_json
from mice_allennlp.jobs.probing import python_selection
from mice_allennlp.jobs.recheck import changed_scores
from mice_allennlp.jobs.row_checks import check_rows
from mice_allennlp.jobs.selection import Selection, select, source_of
from mice_allennlp.judges import Judge
from mice_allennlp.judges.independence import OwnModel
from mice_allennlp.judges.instruction import INSTRUCTION_LANGUAGES
from mice_allennlp.judges.labels import label_words
from mice_allennlp.probes.languages import rows_language
from mice_allennlp.reports.audits import Audit
from mice_allennlp.reports.explanations import with_facts
from mice_allennlp.reports.reporting import report
from mice_allennlp.request import Request
from mice_allennlp.store.edits_file import EditsFile
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks import Row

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
    effort = {
        k: v for k, v in {"audit.cues": cues, "audit.rows": rows_per_cue}.items() if v is not None
    }
    layers = [overrides, effort, *keyword_layers(keywords, RunKeywords)]
    settings, classifier = settings_and_classifier(predictor, labels, config, *layers)
    gates = _gates(settings, model_words(settings.classifier, labels), "DATA", "AUDIT_DIR")
    job = _Job(settings, classifier, python_selection(rows, settings))
    with closing(sqlite3.connect("")) as database:  # A temporary file.
        findings, records = job.audit(job.model(database), gates)
    found = with_facts(records, job.task.label_settings, [predictor, config])
    return Audit(findings, found.with_table(rows))


class AuditRun:
    """Making one reads all the data, and loads no model. `packages` are those to include."""

    def __init__(self, settings: Settings, packages: Sequence[str] = ()) -> None:
        _effort(settings)
        self.settings, self._packages = settings, packages
        self.rows = select(source_of(settings), settings)
        self.inputs = [self.rows.name]

    def run(self, folder: RunFolder, force: bool) -> None:
        job = _Job(self.settings, parts.classifier(self.settings, timed=True), self.rows)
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
                    model = job.model(database)
                findings, records = job.audit(model, gates)
            with replacing(folder.edits.path) as new:
                EditsFile(new).append(records)
            write_json(folder.path / "audit.json", findings)
            if not findings["tested"]["failed"]:  # Else the same command tries those rows again.
                kept.unlink()
        report(folder)


@dataclass(frozen=True)
class _Rows:
    selection: Selection

    def __len__(self) -> int:
        return len(self.selection)

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        return ((index, placed.row) for index, placed in self.selection)


class _Job:
    """Making one checks the rows and the predictor, and loads no other model."""

    def __init__(self, settings: Settings, classifier: Classifier, rows: Selection) -> None:
        settings = defaults.for_classifier(settings, classifier, rows.first_keys)
        self.task, self.rows = parts.task(settings), _Rows(rows)
        check_rows(rows, self.task, Request())
        self.language = rows_language({}, (e.text for e in self._examples()), settings.language)
        self.classifier = checked_on_rows(classifier, self._examples(), settings.row_timeout)
        self._is_judge_ours = settings.judges is None
        if settings.judges is None:
            is_wanted = settings.language_model and (self.language or "en") in INSTRUCTION_LANGUAGES
            settings = replace(settings, judges=("instruction",) if is_wanted else ())
        self.settings = settings

    def model(self, database: sqlite3.Connection) -> Model:
        model = Model(self.classifier, database, self.settings.row_timeout)
        model.forget_if_changed(list(islice(self._examples(), 8)))
        return model

    def audit(self, model: Model, gates: Gates) -> tuple[dict[str, Any], list[Explanation]]:
        settings, task = self.settings, self.task
        meaning = Meaning(self._judge, label_words(task, parts.descriptions(settings, task)))
        masker, effort = parts.masker(settings, self.classifier), _effort(settings)
        seed, language = settings.seed, self.language
        return Auditor(model, task, masker, meaning, gates, effort, seed, language, tracked).audit(
            self.rows  # type: ignore[arg-type]
        )

    def _examples(self) -> Iterator[Any]:
        return (self.task.example(row) for _, row in self.rows)

    def _judge(self) -> Judge | None:
        """The first judge of meaning. Those that say how a text reads are not even loaded."""
        for config in self.settings.judge_configs:
            kind = registered(Judge, config["type"], "judges")[0]
            if config.get("question", getattr(kind, "question", None)) == "reads":
                continue
            try:
                (judge,) = parts.judges(
                    replace(self.settings, judges=(config,)), self.classifier
                ).values()
            except OwnModel:
                if self._is_judge_ours:
                    continue
                raise
            knows = not (self.language and judge.english_only) or self.language in judge.also_knows
            if judge.question == "meaning" and knows:
                return judge
        return None


def _effort(settings: Settings) -> Effort:
    known = [each.name for each in fields(Effort)]
    if not isinstance(settings.audit, Mapping) or settings.audit.keys() - set(known):
        raise MiceError(f"audit is {json.dumps(settings.audit)}. Its keys are {quoted(known)}.")
    return Effort(**settings.audit)


def _of_the_answers(fingerprint: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fingerprint.items() if key.startswith(_OF_THE_ANSWERS)}


def _gates(settings: Settings, model: list[str], data: str, folder: str) -> Gates:
    """With the options that make another command read these rows."""
    given, usual = asdict(settings.data), asdict(DataSettings(settings.data.path))
    flags = {key: value for key, value in given.items() if value != usual[key]}
    flags |= {"seed": settings.seed} if settings.seed else {}
    of_the_data = [word for key, value in flags.items() for word in (f"--{key}", str(value))]
    return Gates(model, data, folder, [*of_the_data, *options("task", settings.task)])
