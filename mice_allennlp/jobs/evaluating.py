"""A whole run of `allennlp mice-evaluate`: edits made elsewhere, scored as ours are."""

import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random

from mice_allennlp import recording
from mice_allennlp.classifiers import Classifier, Scorer
from mice_allennlp.classifiers.self_check import checked_on_rows
from mice_allennlp.common.errors import at
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.explanation import Explanation
from mice_allennlp.jobs import stage2
from mice_allennlp.jobs.folder import RunFolder
from mice_allennlp.jobs.pairs import Pairs
from mice_allennlp.jobs.resuming.fingerprints import Fingerprint
from mice_allennlp.jobs.resuming.recheck import changed_scores
from mice_allennlp.jobs.selection import select
from mice_allennlp.judges import Judge
from mice_allennlp.judges.labels import label_words, panel_for
from mice_allennlp.judges.languages import judges_for
from mice_allennlp.metrics import EditMetric
from mice_allennlp.searchers import Problem
from mice_allennlp.searchers.goal import goal_for
from mice_allennlp.tasks import Example, Task
from mice_allennlp.tasks.unread import UnreadTexts
from mice_allennlp.text.edits import Edit

_SETTINGS_USED = ("classifier", "task", "metrics", "seed", "data", "judges", "describe", "language")


class EvaluatingRun:
    """Making one reads all the data, and loads no model."""

    def __init__(self, settings: Settings, pairs: Pairs) -> None:
        self.settings, self.pairs = settings, pairs
        self.rows = select(pairs, settings)
        self.inputs = [path for path in (self.rows.name, pairs.edited_path) if path]

    def run(self, folder: RunFolder, force: bool) -> None:
        pairs, classifier = self.pairs, parts.classifier(self.settings, timed=True)
        row_keys = list(pairs.inputs(next(iter(pairs)).row))
        settings = defaults.for_classifier(self.settings, classifier, row_keys)
        task = parts.task(settings)
        unread = UnreadTexts()
        for _, (place, row) in self.rows:
            with at(place):
                example = pairs.read(task, row)[0]
                task.gold_label(pairs.inputs(row), example)
                pairs.contrast_label(task, row, example)
            unread.notice(pairs.other_keys(row), example, task)
        examples = (pairs.read(task, row)[0] for _, (_, row) in self.rows)
        classifier = checked_on_rows(classifier, examples, settings.row_timeout)
        if settings.metrics is None or settings.judges is None:
            settings = defaults.with_models(settings, classifier, task)
        judges, words = parts.judges(settings, classifier), label_words(task, settings.describe)
        scoring = _Scoring(
            pairs,
            task,
            classifier,
            parts.metrics(settings),
            judges,
            words,
            settings.row_timeout,
            settings.language,
        )
        config = {
            key: value for key, value in settings.to_config().items() if key in _SETTINGS_USED
        }
        fields = {"original": pairs.original_field, "edited": pairs.edited_field}
        used = Fingerprint({**config, "fields": fields}, **self.rows.digests)
        folder.prepare(None, used, force, partial(changed_scores, folder, classifier, task))
        title = f"Edits of {Path(self.rows.name).name}"
        folder.describe(
            config, title=title, rows=len(self.rows), scores_pairs=True, train_overlap=None
        )
        stage2.run(folder, self.rows, scoring.score_all)


@dataclass(frozen=True)
class _Scoring:
    pairs: Pairs
    task: Task
    classifier: Classifier
    metrics: dict[str, EditMetric]
    judges: dict[str, Judge]
    label_words: dict[str, str]
    timeout: float
    language: str

    def score_all(self, jobs: stage2.Jobs) -> stage2.Results:
        for index, row in jobs:
            example, edited = self.pairs.read(self.task, row)
            row = self.task.with_label_names(row, example)
            gold = self.task.gold_label(self.pairs.inputs(row), example)
            record = recording.new_record(row, index, example, gold)
            if reason := recording.refusal(example):
                yield [replace(record, message=reason)]
            elif edited is None:
                yield [replace(record, message="the row has no edited text.")]
            elif reason := recording.refusal(example.with_text(edited)):
                yield [replace(record, message=f"once edited, {reason}")]
            else:
                yield recording.or_error(
                    partial(self._score, record, example, edited), record, self.timeout
                )

    def _score(self, record: Explanation, example: Example, edited: str) -> list[Explanation]:
        started, scorer = time.perf_counter(), Scorer(self.classifier, example)
        record = recording.with_prediction(record, scorer)
        before, after = scorer.prediction(example.text), scorer.prediction(edited)
        thresholds, named = (
            record.thresholds,
            self.pairs.contrast_label(self.task, record.input, example),
        )
        contrast = named or after.nearest(before.others)
        status, message = "flipped" if after.gives(contrast) else "not_flipped", None
        gold = (
            self.task.gold_labels(self.pairs.inputs(record.input), example) if thresholds else None
        )
        record = recording.with_contrast(record, contrast, gold)
        original = str(record.original_label)
        if before.gives(contrast):
            # There is no flip to count, but the edit can still be judged.
            status, message = "skipped", f'the predictor already gives "{contrast}".'
            if thresholds:
                record = replace(record, original_label=contrast)
            else:
                original = before.others[0]
        judges = judges_for(self.judges, example.text, self.language)
        panel = panel_for(judges, self.task, self.label_words, example, original, contrast)
        goal = goal_for(contrast, thresholds, None)
        problem = Problem(scorer, goal, original, Random(0), panel=panel)
        fields = recording.edit_fields(Edit.between(example.text, edited), problem)
        record = replace(record, status=status, message=message, **fields)
        return [recording.with_costs(record, scorer, started, self.metrics)]
