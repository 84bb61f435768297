"""Replaying one model's edits on another. For the command and for Python."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, groupby
from os import PathLike
from pathlib import Path
from typing import Any

from more_itertools import chunked
from tqdm.auto import tqdm
from typing_extensions import Unpack

from mice_allennlp.audits.gates import model_words
from mice_allennlp.audits.replay import replayed, to_replay
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.classifiers.repeating import require_repeatable_flips
from mice_allennlp.classifiers.self_check import checked_on_rows
from mice_allennlp.components import Config
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.keywords import PredictorKeywords, keyword_layers
from mice_allennlp.config.layers import merged
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import replacing, write_json
from mice_allennlp.files.digests import digest
from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.findings.checks import of_a_replay
from mice_allennlp.labels.names import fold
from mice_allennlp.messages.errors import MiceError, at, quoted, reported_as
from mice_allennlp.reports.audits import Audit
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.reports.probes import was_refused
from mice_allennlp.reports.reporting import report
from mice_allennlp.reports.summary import Summary
from mice_allennlp.store.edits_file import EditsFile
from mice_allennlp.store.keys import input_paths
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.tasks import Example, Task
from mice_allennlp.trials import recording

_RECORDS_AT_ONCE = 128
# A record's keys that say nothing about a second model.
_OF_THE_SEARCH = (
    *("alternatives", "metrics", "irreducible", "reason"),
    *("unread_from", "unread_until", "predictor_calls", "seconds"),
)


def compare(
    first: Iterable[Explanation] | Audit | str | PathLike,
    predictor: Any,
    *,
    cue: str | None = None,
    labels: Sequence[str] | None = None,
    config: str | PathLike | None = None,
    overrides: dict[str, Any] | None = None,
    **keywords: Unpack[PredictorKeywords],
) -> Any:
    """
    Replays a search, a probe or an audit on a second model. As `mice-compare`, whose flags are its
    keywords. It returns `Explanations`, each with the second model's scores and an `outcome`; or
    for a whole audit, an `Audit` with each finding measured again.

        compare("mice_runs/posts_audit", retrained).cues[["text", "first_effect", "effect"]]

    # Parameters

    first : the first model's records or `Audit`, or their run folder.
    predictor, labels, config, overrides : the second model, as for `Explainer.load`.
    cue : the one cue of an audit to replay.
    """
    if isinstance(first, (str, PathLike)):
        first = (Audit if StoredRun(Path(first)).findings() else Explanations).open(first)
    records = first.records if isinstance(first, Audit) else first
    layers = keyword_layers(keywords, PredictorKeywords)
    settings, model = settings_and_classifier(predictor, labels, config, overrides, *layers)
    replay, facts = _Replay(settings, model), {"label_map": settings.task.get("label_map")}
    chosen = _chosen(records, isinstance(first, Audit), cue)
    second, again = list(replay.of(chosen)), None
    if isinstance(first, Audit):
        earlier, words = (
            AuditFindings.from_dict(first.findings),
            model_words(settings.classifier, labels),
        )
        again = replayed(earlier, second, replay.label, words) if cue is None else None
        facts |= of_a_replay(earlier, again, replay.has_same_scores)
    found = Explanations.of_a_job(second, facts, [predictor, config], records)
    return Audit(again.to_dict(), found) if again else found


def free_folder(usual: Path, first: StoredRun, given: Config, cue: str | None) -> Path:
    """The `usual` one; or if that holds another comparison, the next of `_2`, `_3` and so on."""
    folders = (Path(f"{usual}_{number}") if number > 1 else usual for number in count(1))
    return next(x for x in folders if not _holds_another(StoredRun(x), first, given, cue))


def _holds_another(folder: StoredRun, first: StoredRun, given: Config, cue: str | None) -> bool:
    state = folder.state()
    is_comparison = state.get("kind") == "comparison" and folder.has_edits()
    return is_comparison and state.get("compared") != _compared(first, folder, given, cue)


def _compared(first: StoredRun, folder: StoredRun, given: Config, cue: str | None) -> str:
    """What tells one comparison from another: the run, the second model's settings, and the cue."""
    model = Fingerprint({"classifier": given["classifier"]}).values
    return digest([_path_to(first.path.resolve(), folder.path.resolve()), model, cue])


def compare_folder(
    first: RunFolder,
    folder: RunFolder,
    given: Config,
    sources: Sequence[str],
    force: bool,
    cue: str | None = None,
    packages: Sequence[str] = (),
) -> None:
    """
    Writes the comparison to `folder`. What is there stays until every result is on the disk.
    `sources` are where the `given` settings came from, and `packages` those included.
    """
    first.require_edits()
    if folder.path.resolve() == first.path.resolve():
        raise MiceError(f"{folder.path}: it is the run to compare. Give -s another folder.")
    if not any(record.original_probs for record in first.edits):
        raise MiceError(
            f"{first.path}: none of its rows has a result to compare. Its report says why."
        )
    stored = first.stored_config().get("task", {})
    reading = {key: stored[key] for key in ("columns", "label_map") if stored.get(key)}
    settings = Settings.from_config(merged({"task": reading}, given))
    sources, inherited = [*sources, str(first.edits.path)], first.inputs()
    with folder.claimed("comparison", [*sources, *(inherited or ())], force):
        if not force and _holds_another(folder, first, given, cue):
            raise MiceError(
                f"{folder.path}: it holds another comparison. Give -s another folder, or pass "
                "--force to replace it."
            )
        folder.forget_replies()
        classifier = parts.classifier(settings)
        model = Path(given["classifier"]["path"]).name
        facts = {
            "title": f"{model} on the edits of {first.path.resolve().name}",
            "first_run": _path_to(first.path.resolve(), folder.path.resolve()),
            "compared": _compared(first, folder, given, cue),
            "label_field": first.label_settings()["label_field"],
            "label_map": settings.task.get("label_map"),
            "rows_missing": first.rows_missing(),  # Before it is read, since it may still grow.
            "inputs": None,
        }
        if inherited is not None:
            facts["inputs"] = sorted({*inherited, *input_paths(given, sources)})
        replay, summary = _Replay(settings, classifier), Summary((), facts)
        findings = first.findings()
        chosen = tqdm(_chosen(first.edits, bool(findings), cue), unit="edit", disable=None)
        with replacing(folder.edits.path) as partial:
            for chunk in chunked(replay.of(chosen), _RECORDS_AT_ONCE):
                EditsFile(partial).append(chunk)
                summary.add(chunk)
            folder.clear()
            folder.note(**facts)
        if findings:
            earlier, again = AuditFindings.from_dict(findings), None
            if cue is None:  # An audit's records are few.
                words = model_words(settings.classifier, packages=packages)
                again = replayed(earlier, list(folder.edits), replay.label, words)
                write_json(folder.path / "audit.json", again.to_dict())
            folder.note(**of_a_replay(earlier, again, replay.has_same_scores))
        write_json(folder.path / "metrics.json", summary.figures() | folder.usage())
        report(folder)


def _path_to(folder: Path, start: Path) -> str:
    """Relative, so that the two can be moved together. None leads to another drive."""
    return os.path.relpath(folder, start) if folder.drive == start.drive else str(folder)


def _chosen(
    records: Iterable[Explanation], is_audit: bool, cue: str | None
) -> Iterable[Explanation]:
    if cue is None:
        return to_replay(records) if is_audit else records
    tests = [each for each in records if each.probe == "cue" and each.expects]
    if found := [each for each in tests if fold(each.from_group) == fold(cue)]:
        return found
    known = quoted(dict.fromkeys(each.from_group for each in tests))
    raise MiceError(f'the first run has no test of the cue "{cue}". It has tests of {known}.')


class _Replay:
    def __init__(self, settings: Settings, model: Classifier) -> None:
        self._settings, self._model = settings, model
        self._tasks: dict[str | None, Task] = {}  # by the field that is edited
        self.has_same_scores = True  # as the first model, on every text so far

    def of(self, records: Iterable[Explanation]) -> Iterator[Explanation]:
        """A row that the first model could not score is passed on, so that a gate sees it."""
        groups = groupby(filter(_counts, records), lambda r: (bool(r.original_probs), r.field))
        for (is_scored, _), alike in groups:
            if not is_scored:
                yield from (replace(r, first_model=_first_model(r, differs=False)) for r in alike)
                continue
            for chunk in chunked(alike, _RECORDS_AT_ONCE):
                task = self._task(chunk)
                watch = Watch(self._settings.row_timeout, may_hang=True)
                found = list(_replayed_together(chunk, task, self._model, watch))
                rows = ((record, _example(task, record)) for record in found)
                require_repeatable_flips(self._model, rows, watch)
                self.has_same_scores &= all(map(_has_same_scores, chunk, found))
                yield from found

    def label(self, name: str) -> str:
        """The second model's name for a label of the first."""
        task = next(iter(self._tasks.values()))
        return task.label(name, Example({}, "", "", task.labels)) if task.labels else name

    def _task(self, records: list[Explanation]) -> Task:
        field, keys = records[0].field, [*records[0].context, str(records[0].field)]
        if field not in self._tasks:
            own = replace(self._settings, task={"field": field, **self._settings.task})
            task = parts.task(defaults.for_classifier(own, self._model, keys))
            if not self._tasks:
                examples = (_example(task, record) for record in records)
                self._model = checked_on_rows(self._model, examples, self._settings.row_timeout)
            self._tasks[field] = task
        return self._tasks[field]


def _counts(record: Explanation) -> bool:
    return bool(record.original_probs) or record.status == "error" or was_refused(record)


def _replayed_together(
    records: list[Explanation], task: Task, model: Classifier, watch: Watch
) -> Iterator[Explanation]:
    examples = [_example(task, record) for record in records]
    edited = [e.with_text(r.edited or e.text) for e, r in zip(examples, records, strict=True)]
    rows = f"rows {records[0].name} to {records[-1].name}"
    with reported_as(f"the second model fails on a text of {rows}", "Mend it, and compare again."):
        scores = predictions(model, [*examples, *edited], watch)
    for i, (record, example) in enumerate(zip(records, examples, strict=True)):
        with at("the first model's labels"):
            yield _rescored(record, task, example, scores[i], scores[len(records) + i])


def _has_same_scores(first: Explanation, second: Explanation) -> bool:
    old, new = (each.edited_probs or each.original_probs or {} for each in (first, second))
    return all(abs(new.get(label, 2) - score) < 1e-4 for label, score in old.items())


def _first_model(first: Explanation, differs: bool) -> dict[str, Any]:
    return {"status": first.status, "original_label": first.original_label, "differs": differs}


def _example(task: Task, record: Explanation) -> Example:
    example = task.example({**record.input, **record.context, str(record.field): record.original})
    if len(example.inputs) != 1 + len(record.context):
        raise MiceError("the two models take different inputs. Compare models of one task.")
    return example


def _rescored(
    first: Explanation, task: Task, example: Example, before: Prediction, after: Prediction
) -> Explanation:
    differs = not before.gives(task.label(first.original_label, example))
    known = _first_model(first, differs)
    gold = first.gold_label and task.label(first.gold_label, example)
    kept = {key: value for key, value in vars(first).items() if key not in _OF_THE_SEARCH}
    record = replace(recording.with_original(Explanation(**kept), before), first_model=known)
    if first.edited is not None:
        contrast = (
            after.nearest(before.others)
            if first.probe
            else task.label(first.contrast_label, example)
        )
        record = recording.with_edit(record, first.edit, after, contrast)
        if differs and not first.probe:
            record = replace(
                record, status="skipped", message="the two models differ on the original."
            )
        elif first.status == "skipped":
            record = replace(record, status="skipped")
    record = replace(record, gold_label=gold)
    if len(scored := first.original_probs or {}) < len(before.probs):  # As an audit's are.
        return recording.with_few_labels(record, *(task.match(x, example.labels) for x in scored))
    return record
