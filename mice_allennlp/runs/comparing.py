"""Replaying one model's edits on another. For the command and for Python."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from mice_allennlp import recording
from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.classifiers.self_check import checked_on_rows
from mice_allennlp.common.atomic import write_json
from mice_allennlp.common.components import Config
from mice_allennlp.common.errors import MiceError, at
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.layers import merged
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.settings import Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.reports.summary import Summary
from mice_allennlp.results.explanations import Explanations, with_facts
from mice_allennlp.results.reporting import report
from mice_allennlp.runs.folder import RunFolder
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


def compare_folder(first: RunFolder, folder: RunFolder, given: Config) -> None:
    """Writes the comparison to `folder`, in place of any earlier one."""
    first.require_edits()
    if folder.state() and not folder.state().get("compares"):
        raise MiceError(
            f"{folder.path}: it holds a run that is no comparison. Give -s another folder."
        )
    if folder.path.resolve() == first.path.resolve():
        raise MiceError(f"{folder.path}: it is the run to compare. Give -s another folder.")
    stored = first.stored_config().get("task", {})
    reading = {key: stored[key] for key in ("columns", "label_map") if stored.get(key)}
    settings = Settings.from_config(merged({"task": reading}, given))
    with folder.claimed(()):
        folder.forget_replies()
        title = (
            f"{Path(given['classifier']['path']).name} on the edits of {first.path.resolve().name}"
        )
        folder.note(
            compares=True,
            title=title,
            first_run=os.path.relpath(first.path.resolve(), folder.path.resolve()),
            label_field=first.label_settings()["label_field"],
            label_map=settings.task.get("label_map"),
        )
        classifier = parts.classifier(settings, timed=True)
        records = list(
            _replayed(tqdm(first.edits, unit="edit", disable=None), settings, classifier)
        )
        folder.decisions().upgrade()
        folder.edits.path.unlink(missing_ok=True)
        folder.edits.append(records)
        write_json(folder.path / "metrics.json", Summary(records, {}).figures() | folder.usage())
        report(folder)


def _replayed(
    records: Iterable[Explanation], settings: Settings, model: Classifier
) -> Iterator[Explanation]:
    scored, task = (record for record in records if record.original_probs), None
    while chunk := list(islice(scored, _RECORDS_AT_ONCE)):
        if task is None:
            own = replace(settings, task={"field": chunk[0].field, **settings.task})
            task = parts.task(
                defaults.for_classifier(own, model, [*chunk[0].context, str(chunk[0].field)])
            )
            model = checked_on_rows(model, (_example(task, record) for record in chunk))
        examples = [_example(task, record) for record in chunk]
        edited = [e.with_text(r.edited or e.text) for e, r in zip(examples, chunk, strict=True)]
        scores = predictions(model, [*examples, *edited])
        for i, (record, example) in enumerate(zip(chunk, examples, strict=True)):
            with at("the first model's labels"):
                yield _rescored(record, task, example, scores[i], scores[len(chunk) + i])


def _example(task: Task, record: Explanation) -> Example:
    example = task.example({**record.input, **record.context, str(record.field): record.original})
    if len(example.inputs) != 1 + len(record.context):
        raise MiceError("the two models take different inputs. Compare models of one task.")
    return example


def _rescored(
    first: Explanation, task: Task, example: Example, before: Prediction, after: Prediction
) -> Explanation:
    differs = not before.gives(task.label(first.original_label, example))
    known = {"status": first.status, "original_label": first.original_label, "differs": differs}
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
