"""A whole run of `allennlp mice-evaluate`: edits made elsewhere, scored as ours are."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from mice_allennlp.classifiers.self_check import checked_on_rows
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.explaining.row_search import RowSearch
from mice_allennlp.jobs import stage2
from mice_allennlp.jobs.pairs import Pairs
from mice_allennlp.jobs.recheck import Recheck
from mice_allennlp.jobs.selection import select
from mice_allennlp.messages.errors import at
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks.unread import UnreadTexts
from mice_allennlp.trials import recording

_SETTINGS_USED = ("classifier", "task", "metrics", "seed", "data", "judges", "describe", "language")


class EvaluatingRun:
    """Making one reads all the data, and loads no model."""

    def __init__(self, settings: Settings, pairs: Pairs) -> None:
        self.settings, self.pairs = settings, pairs
        self.rows = select(pairs, settings)
        self.inputs = [path for path in (self.rows.name, pairs.edited_path) if path]

    def run(self, folder: RunFolder, force: bool) -> None:
        pairs, classifier = self.pairs, parts.classifier(self.settings)
        row_keys = list(pairs.inputs(next(iter(pairs)).row))
        settings = defaults.for_classifier(self.settings, classifier, row_keys)
        task = parts.task(settings)
        unread = UnreadTexts()
        for _, (place, row) in self.rows:
            with at(place):
                example = pairs.read(task, row)[0].example
            unread.notice(pairs.other_keys(row), example, task)
        examples = (pairs.read(task, row)[0].example for _, (_, row) in self.rows)
        classifier = checked_on_rows(classifier, examples, settings.row_timeout)
        settings = defaults.with_models(settings, classifier, task)
        search = RowSearch(**parts.of_a_search(settings, classifier, LoadedModels()))
        search.models.judges()
        search.models.metrics()
        config = {
            key: value for key, value in settings.to_config().items() if key in _SETTINGS_USED
        }
        fields = {"original": pairs.original_field, "edited": pairs.edited_field}
        used = Fingerprint({**config, "fields": fields}, **self.rows.digests)
        Recheck(folder, settings, classifier, task).prepare(used, force)
        title = f"Edits of {Path(self.rows.name).name}"
        folder.describe(
            config, title=title, rows=len(self.rows), scores_pairs=True, train_overlap=None
        )
        stage2.run(folder, self.rows, partial(self._judged, search))

    def _judged(self, search: RowSearch, jobs: stage2.Jobs) -> stage2.Results:
        for index, row in jobs:
            case, edited, label = self.pairs.read(search.task, row, index)
            record = recording.record_of(case)
            if edited is None:
                reason = recording.refusal(case.example) or "the row has no edited text."
                yield [replace(record, message=reason)]
            else:
                work = partial(search.judge, case, edited, label, search.new_watch())
                yield recording.or_error(lambda: [work()], record)  # noqa: B023
