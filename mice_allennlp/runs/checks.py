"""Checking every row against the task, before any long work starts."""

from mice_allennlp.errors import MiceError, at
from mice_allennlp.experiment import Experiment
from mice_allennlp.explainer import row_protection
from mice_allennlp.runs.selection import Selection


def check_rows(experiment: Experiment, rows: Selection) -> None:
    task, settings = experiment.task, experiment.settings
    labelled = False
    for _, (place, row) in rows:
        with at(place):
            example = task.example(row)
            labelled |= task.gold_label(row, example) is not None
            row_protection(row)
        if settings["contrast_label"] is not None:
            with at("--contrast-label" if task.labels else f"{place}: --contrast-label"):
                task.label(settings["contrast_label"], example)
    if settings["contrast"] == "gold" and not labelled:
        raise MiceError(
            f'{rows.name}: --contrast gold needs gold labels, and no row has a "label". '
            "Name their key with --label-field."
        )
