"""A run's edits as trials for a second model, and what they add up to."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

import msgspec
from more_itertools import chunked

from mice_allennlp.audits.replay import replayed
from mice_allennlp.audits.tally import check_column, slice_values
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.self_check import check_on_rows
from mice_allennlp.components import Config
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.findings import checks
from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.findings.comparison import Replayed
from mice_allennlp.findings.cues import CUE, is_of_a_cue
from mice_allennlp.findings.performance import Answer, Compared, Performance
from mice_allennlp.labels.multi_label import Switch, opposite
from mice_allennlp.labels.names import fold
from mice_allennlp.messages.errors import MiceError, at, quoted
from mice_allennlp.probes import Variant
from mice_allennlp.reports.probes import was_refused
from mice_allennlp.reports.progress import tracked
from mice_allennlp.reports.run import Run, model_name
from mice_allennlp.tasks import Example, Task
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials import recording
from mice_allennlp.trials.answers import Answers
from mice_allennlp.trials.scoring import Scoring
from mice_allennlp.trials.trial import Result, ScoredRow, Trial

_RECORDS_AT_ONCE = 128
# A record's keys that say nothing about a second model.
_OF_THE_SEARCH = (
    *("alternatives", "metrics", "irreducible", "reason", "unchanged"),
    *("unread_from", "unread_until", "predictor_calls", "seconds"),
)
_NO_GOLD = "No row of the first run has a gold label. Give it labelled rows (--label-field)."
_NOT_KEPT = (
    "The audit has not kept all of its labelled rows, as none of an earlier release did. "
    "Audit again with --force."
)
_UNJUDGED = "An unjudged cue counts as a fault. To spare one, audit again with --reason."


class Replay:
    """
    Go through `records` and `audited`, and then ask for the `conclusion`. If the `first` run is an
    audit, `cue` is the only one of its findings to replay.
    """

    def __init__(self, first: Run, cue: str | None, settings: Settings, model: Classifier) -> None:
        self._first, self._cue = first, cue
        self._audit = audit = AuditFindings.from_dict(first.audit) if first.audit else None
        own, facts = settings.task, first.facts
        # The rows are the first run's, and so is the way to read them.
        self._reading = {
            **{x: {**(facts.get(x) or {}), **(own.get(x) or {})} for x in ("columns", "label_map")},
            "label_field": own.get("label_field") or facts.get("label_field"),
        }
        known = {key: value for key, value in self._reading.items() if value}
        self._settings = replace(settings, task={**own, **known})
        self._tasks: dict[str | None, Task] = {}  # by the field that is edited
        self._second: list[Explanation] = []  # of an audit, whose records are few
        self._compared: dict[int, Compared] = {}
        self._has_same_scores = True
        sliced = settings.audit.slices or [each.column for each in (audit.slices if audit else ())]
        self._slices = list(dict.fromkeys(sliced))
        for column in settings.audit.slices:
            with at("the first run"):
                check_column((each.input for each in first.audited or first.records), column)
        answers = Answers()
        self._scoring = Scoring(model, answers, settings.row_timeout, loses="job")
        self.close = answers.close

    def records(self) -> Iterator[Explanation]:
        for record in self._replayed(self._chosen(), self._first.audited is None):
            self._second += [record] if self._audit else []
            yield record

    def audited(self) -> Iterator[Explanation]:
        return self._replayed(self._first.audited or (), True)

    def conclusion(self, predictor: Any, words: list[str]) -> tuple[Config, Config | None]:
        """The facts, and a whole audit's findings. `words` are the second `model_words`."""
        first, audit, again, name = self._first.facts, self._audit, None, model_name(predictor)
        found = Replayed(models=_told_apart(first.get("model"), name), lacking=first.get("lacking"))
        if audit and len(self._compared) < audit.tested.labelled:
            found.unmeasured_because = _NOT_KEPT
        else:
            found.performance = Performance.of(self._compared.values())
            found.unmeasured_because = None if found.performance else _NO_GOLD
        if audit:
            found.lacking = checks.lacking(audit.tested)
        if audit and self._cue is None:
            again = replayed(audit, self._second, self._label, words)
            pairs = zip(again.measures, audit.measures, strict=True)
            left = (min(1, now.rate / then.rate) for now, then in pairs if then.rate)
            found.lead_left, found.has_same_scores = max(left, default=None), self._has_same_scores
            is_unjudged = any(cue.kind is None and not cue.is_minor for cue in audit.cues)
            found.advice = _UNJUDGED if is_unjudged else None
        facts = {**self._reading, "model": name, "rows_missing": first.get("rows_missing", 0)}
        return facts | msgspec.to_builtins(found), again.to_dict() if again else None

    def _chosen(self) -> Iterable[Explanation]:
        records = self._first.records
        if self._cue is not None:
            tests = [each for each in records if is_of_a_cue(each.probe) and each.expects]
            if found := [each for each in tests if fold(each.from_group) == fold(self._cue)]:
                return found + [each for each in records if _lacks_a_result(each)]
            known = quoted(dict.fromkeys(each.from_group for each in tests))
            raise MiceError(
                f'the first run has no test of the cue "{self._cue}". It has tests of {known}.'
            )
        if not self._audit:
            return records
        # The check asks whether the shortcuts are gone and nothing else broke. So where a probe
        # failed already, which its own command tests, the change neither passes nor fails.
        return (replace(r, expects=None) if r.fails and r.probe != CUE else r for r in records)

    def _replayed(self, records: Iterable[Explanation], are_fair: bool) -> Iterator[Explanation]:
        """Accuracy is measured on the rows that `are_fair`."""
        runs = groupby(tracked("Replaying", records), lambda r: (bool(r.original_probs), r.field))
        for (is_scored, _), alike in runs:
            if is_scored:
                for chunk in chunked(alike, _RECORDS_AT_ONCE):
                    yield from self._scored(chunk, are_fair)
                continue
            known = {"original_label": None, "differs": False}
            for record in filter(_lacks_a_result, alike):
                yield replace(record, first_model={"status": record.status, **known})

    def _scored(self, records: list[Explanation], are_fair: bool) -> list[Explanation]:
        task, scoring = self._task(records), self._scoring
        rows = list(zip(records, scoring.rows([_case(task, x) for x in records]), strict=True))
        edited = [(record, row) for record, row in rows if record.edited is not None]
        results = iter(
            scoring.results(Trial(row, Variant(r.edit, ""), r.probe) for r, row in edited)
        )
        found = []
        for first, row in rows:
            result = None if first.edited is None else next(results)
            with at("the first model's labels"):
                second = _rescored(first, task, row, result)
            found.append((second, row.example))
            self._has_same_scores &= _has_same_scores(first, second)
            if are_fair and row.gold:
                self._compared[row.index] = _compared(first, second, task, row, self._slices)
        scoring.confirm([each for each in found if each[0].edited is not None])
        return [record for record, _ in found]

    def _label(self, name: str) -> str:
        """The second model's name for a label of the first."""
        task = next(iter(self._tasks.values()))
        return task.label(name, Example({}, "", "", task.labels)) if task.labels else name

    def _task(self, records: list[Explanation]) -> Task:
        field, model = records[0].field, self._scoring.classifier
        if field not in self._tasks:
            own = replace(self._settings, task={"field": field, **self._settings.task})
            keys = [*records[0].context, str(field)]
            task = parts.task(defaults.for_classifier(own, model, keys))
            if not self._tasks:
                check_on_rows(model, (_example(task, each) for each in records), own.row_timeout)
            self._tasks[field] = task
        return self._tasks[field]


def facts_of(task: Task, predictor: Any) -> dict[str, Any]:
    """What a comparison needs of a run that has no `config.json`."""
    return {**task.label_settings, "columns": task.columns, "model": model_name(predictor)}


def _lacks_a_result(record: Explanation) -> bool:
    """Such a row is passed on, so that a check sees it."""
    return not record.original_probs and (record.status == "error" or was_refused(record))


def _example(task: Task, record: Explanation) -> Example:
    example = task.example({**record.input, **record.context, str(record.field): record.original})
    if len(example.inputs) != 1 + len(record.context):
        raise MiceError("the two models take different inputs. Compare models of one task.")
    return example


def _case(task: Task, record: Explanation) -> Case:
    example = _example(task, record)
    with at("the first model's labels"):
        gold = record.gold_label and task.label(record.gold_label, example)
        several = task.gold.read(record.input, example).labels if task.multi_label else None
    return Case(record.index, record.input, example, gold, several)


def _rescored(first: Explanation, task: Task, row: ScoredRow, result: Result | None) -> Explanation:
    known = _first_model(first, task, row)
    label, differs = known["original_label"], known["differs"]
    kept = {key: value for key, value in vars(first).items() if key not in _OF_THE_SEARCH}
    record = replace(Explanation(**kept), gold_label=row.gold_label, first_model=known)
    record = recording.with_original(record, row.answer)
    if result:
        contrast = result.contrast if first.probe else known["contrast_label"]
        record = recording.with_edit(record, first.edit, result.answer, contrast, row.gold_labels)
        if differs and not first.probe:
            record.status, record.message = "skipped", "the two models differ on the original."
        elif first.status == "skipped":
            record.status = "skipped"
    elif differs:  # It tells why the first model's answer was left alone.
        record.message = None
    if record.thresholds and not (result and first.probe):  # The label in question stays the same.
        record.original_label = opposite(label, record.thresholds) if differs else label
    if len(scored := known["original_probs"]) < len(row.answer.probs):  # As an audit's are.
        return recording.with_few_labels(record, *scored)
    return record


def _first_model(first: Explanation, task: Task, row: ScoredRow) -> dict[str, Any]:
    """What it said, in the second model's names for the labels."""

    def renamed(scores: Mapping[str, float] | None) -> dict[str, float] | None:
        labels = row.example.labels
        return scores and {task.match(x, labels) or x: score for x, score in scores.items()}  # type: ignore[return-value]

    label = task.label(first.original_label, row.example)
    return {
        "status": first.status,
        "original_label": label,
        "differs": not row.answer.gives(label),
        "contrast_label": first.contrast_label and task.label(first.contrast_label, row.example),
        "original_probs": renamed(first.original_probs),
        "edited_probs": renamed(first.edited_probs),
        "original_value": first.original_value,
        "edited_value": first.edited_value,
    }


def _compared(
    first: Explanation, second: Explanation, task: Task, row: ScoredRow, columns: Sequence[str]
) -> Compared:
    known, scores = second.first_model or {}, first.original_probs or {}
    switches = (Switch(x, scores[x] > level) for x, level in (first.thresholds or {}).items())
    given = [task.label(str(each), row.example) for each in switches] or [known["original_label"]]
    return Compared(
        row.gold,
        Answer(given, known["original_probs"]),
        Answer(row.answer.given, second.original_probs or {}),
        [(x, value) for x in columns for value in slice_values(row.row, x).values()],
    )


def _has_same_scores(first: Explanation, second: Explanation) -> bool:
    old, new = (each.edited_probs or each.original_probs or {} for each in (first, second))
    return all(abs(new.get(label, 2) - score) < 1e-4 for label, score in old.items())


def _told_apart(*names: str | None) -> list[str | None]:
    """Two models' names, with their folders only if they need them."""
    short = [name and PurePosixPath(name).name for name in names]
    return short if len(set(short)) > 1 else list(names)
