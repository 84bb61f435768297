"""`repair`, for scripts and notebooks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from more_itertools import always_iterable
from typing_extensions import Unpack

from mice_allennlp.config.keywords import RunKeywords, keyword_layers, layer_of
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.jobs.repairing.run import RepairRun
from mice_allennlp.reports.repairs import Repair
from mice_allennlp.store.run_folder import RunFolder


def repair(
    predictor: Any,
    rows: Any,
    train_data: Any = None,
    folder: str | PathLike | None = None,
    *,
    shortcut: str | Sequence[str] | None = None,
    reason: str | Sequence[str] | None = None,
    slice: str | Sequence[str] | None = None,
    remedy: Any = None,
    train_function: Callable[[list[dict[str, Any]]], Any] | str | None = None,
    cues: int | None = None,
    force: bool = False,
    labels: Sequence[str] | None = None,
    config: str | PathLike | None = None,
    overrides: dict[str, Any] | None = None,
    **keywords: Unpack[RunKeywords],
) -> Repair:
    """
    Trains a model's shortcuts away, and proves it. As `mice-repair`, whose flags are its keywords.

        found = repair(pipeline, held_out, train_data=training, field="review")
        print(found)
        better = joblib.load(found.model)

    # Parameters

    predictor, labels, config, overrides : as for `Explainer.load`.
    rows : labelled rows that the model never saw: a list, a DataFrame, a `Dataset` or a file.
    train_data : the rows that it learned from, in any such form.
    folder : where it is all written, and resumed from. Default: a new one in `mice_runs`.
    shortcut, reason : cues to treat, and cues to spare, whatever the judge says.
    slice : columns, for each of whose values there are figures.
    remedy : those to try, by their registered names or as configs.
    train_function : from a list of training rows to a new model, for one of any other kind.
    cues : how many the audit tests.
    force : whether to redo a repair that is in the folder.
    """
    lists = {"shortcut": shortcut, "reason": reason, "slice": slice, "remedy": remedy}
    given: dict[str, Any] = {
        name: [*always_iterable(value, (str, Mapping))] or None for name, value in lists.items()
    }
    sources = {"data": rows, "train_data": train_data, "train_function": train_function}
    files = {name: fspath(x) for name, x in sources.items() if isinstance(x, (str, PathLike))}
    given |= {"cues": cues, **files}
    own = [layer_of(name, value) for name, value in given.items() if value is not None]
    layers = [overrides, *own, *keyword_layers(keywords, RunKeywords)]
    settings, classifier = settings_and_classifier(predictor, labels, config, *layers)
    if labels is not None:
        named = {**settings.classifier, "labels": list(map(str, labels))}
        settings = replace(settings, classifier=named)
    objects = {name: value for name, value in sources.items() if name not in files}
    job = RepairRun(settings, classifier=classifier, **objects)
    names = (Path("mice_runs", f"repair_{n}" if n > 1 else "repair") for n in count(1))
    run = RunFolder(Path(folder or next(name for name in names if not name.exists())))
    with run.claimed("repair", job.inputs, force):
        job.run(run, force)
    return Repair.open(run.path)
