"""Replaying one model's edits on another. For the command and for Python."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from mice_allennlp import recording
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.classifiers.self_check import checked_on_rows
from mice_allennlp.common.atomic import replacing, write_json
from mice_allennlp.common.components import Config
from mice_allennlp.common.errors import MiceError, at, reported_as
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.layers import merged
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.settings import Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.jobs.folder import RunFolder
from mice_allennlp.jobs.inputs import input_paths
from mice_allennlp.reports.probes import was_refused
from mice_allennlp.reports.summary import Summary
from mice_allennlp.store.edits_file import EditsFile
from mice_allennlp.store.explanations import Explanations, with_facts
from mice_allennlp.store.reporting import report
from mice_allennlp.tasks import Example, Task

_RECORDS_AT_ONCE = 128
# A record's keys that say nothing about a second model.
_OF_THE_SEARCH = (
    *("alternatives", "metrics", "irreducible", "reason"),
    *("unread_from", "unread_until", "predictor_calls", "seconds"),
)


def compare(
    first: Iterable[Explanation] | str | PathLike,
    predictor: Any,
    *,
    labels: Sequence[str] | None = None,
    config: str | PathLike | None = None,
    overrides: dict[str, Any] | None = None,
) -> Explanations:
    """
    As `allennlp mice-compare`. Each record holds the second model's scores, and an `outcome`.

    # Parameters

    first : the first model's records, or their run folder.
    predictor, labels, config, overrides : the second model, as for `Explainer.load`.
    """
    records = Explanations.open(first) if isinstance(first, (str, PathLike)) else first
    settings, model = settings_and_classifier(predictor, labels, config, overrides)
    facts = {"label_map": settings.task.get("label_map")}
    return with_facts(_replayed(records, settings, model), facts, [predictor, config], records)


def compare_folder(
    first: RunFolder, folder: RunFolder, given: Config, sources: Sequence[str], force: bool
) -> None:
    """
    Writes the comparison to `folder`. What is there stays until every result is on the disk.
    `sources` are where the `given` settings came from.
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
        folder.forget_replies()
        classifier = parts.classifier(settings, timed=True)
        model = Path(given["classifier"]["path"]).name
        facts = {
            "title": f"{model} on the edits of {first.path.resolve().name}",
            "first_run": os.path.relpath(first.path.resolve(), folder.path.resolve()),
            "label_field": first.label_settings()["label_field"],
            "label_map": settings.task.get("label_map"),
            "rows_missing": first.rows_missing(),  # Before it is read, since it may still grow.
            "inputs": None,
        }
        if inherited is not None:
            facts["inputs"] = sorted({*inherited, *input_paths(given, sources)})
        records = list(
            _replayed(tqdm(first.edits, unit="edit", disable=None), settings, classifier)
        )
        with replacing(folder.edits.path) as partial:
            EditsFile(partial).append(records)
            folder.clear()
            folder.note(**facts)
        write_json(folder.path / "metrics.json", Summary(records, facts).figures() | folder.usage())
        report(folder)


def _replayed(
    records: Iterable[Explanation], settings: Settings, model: Classifier
) -> Iterator[Explanation]:
    """A row that the first model could not score is passed on as it is, so that a gate sees it."""
    task = None
    for is_scored, alike in groupby(filter(_counts, records), lambda r: bool(r.original_probs)):
        if not is_scored:
            yield from (replace(r, first_model=_first_model(r, differs=False)) for r in alike)
            continue
        while chunk := list(islice(alike, _RECORDS_AT_ONCE)):
            if task is None:
                own = replace(settings, task={"field": chunk[0].field, **settings.task})
                task = parts.task(
                    defaults.for_classifier(own, model, [*chunk[0].context, str(chunk[0].field)])
                )
                model = checked_on_rows(model, (_example(task, record) for record in chunk))
            yield from _replayed_together(chunk, task, model)


def _counts(record: Explanation) -> bool:
    return bool(record.original_probs) or record.status == "error" or was_refused(record)


def _replayed_together(
    records: list[Explanation], task: Task, model: Classifier
) -> Iterator[Explanation]:
    examples = [_example(task, record) for record in records]
    edited = [e.with_text(r.edited or e.text) for e, r in zip(examples, records, strict=True)]
    rows = f"rows {records[0].name} to {records[-1].name}"
    with reported_as(f"the second model fails on a text of {rows}", "Mend it, and compare again."):
        scores = predictions(model, [*examples, *edited])
    for i, (record, example) in enumerate(zip(records, examples, strict=True)):
        with at("the first model's labels"):
            yield _rescored(record, task, example, scores[i], scores[len(records) + i])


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
    return replace(record, gold_label=gold)
