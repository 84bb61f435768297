"""Trying a repair's remedies: a refit for each, measured on the rows that choose."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from random import Random
from statistics import fmean

import msgspec
from more_itertools import chunked

from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.components import Config
from mice_allennlp.config.settings import Settings
from mice_allennlp.explainer import Explainer
from mice_allennlp.files.atomic import write_json
from mice_allennlp.files.digests import digest
from mice_allennlp.findings.repair import CONTROL, Attempt
from mice_allennlp.jobs.selection import Selection
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.messages.errors import MiceError, at, quoted, reported_as
from mice_allennlp.probes.cue import Cue
from mice_allennlp.refitters import Original, Refitter
from mice_allennlp.remedies import Remedy, Training
from mice_allennlp.repairs.measuring import Trials
from mice_allennlp.reports.progress import tracked
from mice_allennlp.store.repair_folder import remove
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.answers import Answers
from mice_allennlp.trials.scoring import AT_ONCE, Scoring

logger = logging.getLogger(__name__)


@dataclass
class Refits:
    """`settings` are as the user gave them, `rows` are held out, and `work` is a folder."""

    settings: Settings
    rows: Selection
    original: Original
    refitter: Refitter | None
    remedies: Mapping[str, Remedy]
    work: Path

    def check(self, training: Sequence[Case]) -> None:
        for name, remedy in self.remedies.items():
            with at(f'the remedy "{name}"'):
                remedy.check(training, self._explainer)
        if self.refitter:
            with at(self.original.config.get("path", "predictor")):
                self.refitter.check(self.original, training)

    def made(
        self, rows: Sequence[Case], cues: Sequence[Cue], kept: Answers
    ) -> dict[str, Sequence[Case]]:
        """Each remedy's training rows. There are none if only the control has any."""
        training, found = Training(rows, cues, cache(self._explainer), kept), {}
        for name, remedy in self.remedies.items():
            if own := remedy.apply(training, Random(self.settings.seed)):
                found[name] = own
        return found if cues or found.keys() - {CONTROL} else {}

    def attempts(self, made: Mapping[str, Sequence[Case]], trials: Trials) -> list[Attempt]:
        """Each is kept as it ends, in a folder with its model."""
        found: list[Attempt] = []
        for number, (name, rows) in enumerate(made.items(), 1):
            texts = digest([[row.example.text for row in rows], [*map(list, trials.asked)]])
            if (file := self.work / name / f"{texts}.json").exists():
                found.append(msgspec.json.decode(file.read_bytes(), type=Attempt))
                logger.warning('Resuming: the remedy "%s" was tried already.', name)
                continue
            wait = _wait(found, len(made) - len(found))
            logger.warning('Trying the remedy "%s" (%d of %d).%s', name, number, len(made), wait)
            found.append(self._attempt(name, rows, trials))
            write_json(file, msgspec.to_builtins(found[-1]))
        return found

    def loading(self, model: Path) -> Config:
        """The classifier's settings for a new model."""
        assert self.refitter
        own = self.refitter.loading(self.original, model)
        return {**{k: v for k, v in own.items() if v is not None}, "path": str(model)}

    def loaded(self, model: Path) -> Workload:
        """From its file, so that what is measured is what is handed over."""
        with without_notices():
            work = Workload.checked(
                replace(self.settings, classifier=self.loading(model)), self.rows
            )
        if set(work.task.labels) != set(labels := self.original.task.labels):
            raise MiceError(
                f"the new model has the labels {quoted(work.task.labels)}, and yours has "
                f"{quoted(labels)}. Train it with the same names."
            )
        return work

    def _attempt(self, name: str, rows: Sequence[Case], trials: Trials) -> Attempt:
        assert self.refitter
        start, folder = time.monotonic(), self.work / name
        remove(folder)
        folder.mkdir()
        problem = f'the model cannot be refitted for the remedy "{name}"'
        with reported_as(problem, "Mend that, and run it again."):
            model = self.refitter.refit(self.original, rows, folder, self.settings.seed)
        new = trials.answered(partial(predicted, self.loaded(model)))
        seconds, description = round(time.monotonic() - start, 1), self.remedies[name].description
        return Attempt(name, description, model.name, len(rows), seconds, trials.gains(new))

    def _explainer(self) -> Explainer:
        config = replace(self.settings, find="complete").as_given()
        return Explainer.load(self.original.classifier, overrides=config | {"classifier": {}})


def _wait(done: Sequence[Attempt], left: int) -> str:
    if not done or (seconds := fmean(each.seconds for each in done) * left) < 5:
        return ""
    wait = f"{seconds:.0f} seconds" if seconds < 100 else f"{seconds / 60:.0f} minutes"
    return f" The refits need about {wait} more."


def predicted(work: Workload, rows: Sequence[Case]) -> list[Prediction]:
    """A row with no answer could hide a loss, so there must be one for each."""
    found = []
    with closing(Answers()) as answers:
        scoring = Scoring(work.classifier, answers, work.settings.row_timeout)
        size = max(AT_ONCE, work.classifier.batcher.size)
        for chunk in chunked(tracked("Scoring texts", rows), size):
            examples = [work.task.example(row.row) for row in chunk]
            for row, answer in zip(chunk, scoring.predict(examples), strict=True):
                if answer is None:
                    raise MiceError(
                        f"a model fails on a text of row {row.index} of {work.rows.name}: "
                        f"{scoring.last_failure.removesuffix('.')}. Mend it, or leave the row out."
                    )
                found.append(answer)
    return found


@contextmanager
def without_notices() -> Iterator[None]:
    """For a step that would repeat what was said of the user's model, or speak of a by-product."""
    ours = logging.getLogger("mice_allennlp")
    level = ours.level
    ours.setLevel(logging.ERROR)
    try:
        yield
    finally:
        ours.setLevel(level)
