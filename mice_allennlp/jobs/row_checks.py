"""Checking every row against the task and the predictor, before any long work starts."""

from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.self_check import checked_on_rows
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.explaining.request import Request
from mice_allennlp.jobs.selection import Selection
from mice_allennlp.messages.errors import MiceError, at
from mice_allennlp.tasks import Task
from mice_allennlp.tasks.case import Case
from mice_allennlp.tasks.unread import UnreadTexts

# Each of a row's records holds every label's probability twice, so its size grows as the square.
MAX_LABELS_FOR_ALL = 200


def checked(
    settings: Settings, classifier: Classifier, rows: Selection, request: Request
) -> tuple[Settings, Classifier, Task]:
    """The settings with the predictor's task, once the rows suit it and the predictor passes."""
    settings = defaults.for_classifier(settings, classifier, rows.first_keys)
    task = parts.task(settings)
    _check_rows(rows, task, request)
    return settings, checked_on_rows(classifier, rows.examples(task), settings.row_timeout), task


def _check_rows(rows: Selection, task: Task, request: Request) -> None:
    labelled, unread = False, UnreadTexts()
    for _, (place, row) in rows:
        with at(place):
            case = Case.read(task, row)
        example = case.example
        labelled |= bool(case.gold)
        unread.notice(row, example, task)
        if request.contrast_label is not None:
            with at("--contrast-label" if task.labels else f"{place}: --contrast-label"):
                task.label(request.contrast_label, example)
        if request.contrast == "all" and len(example.labels) > MAX_LABELS_FOR_ALL:
            raise MiceError(
                f"--contrast all: there are {len(example.labels):,} labels, and its limit is "
                f"{MAX_LABELS_FOR_ALL}. Use second or gold, or name one with --contrast-label."
            )
    if request.contrast == "gold" and not labelled:
        raise MiceError(
            f'{rows.name}: --contrast gold needs gold labels, and no row has a "label". '
            "Name their key with --label-field."
        )
