"""A whole run of `allennlp mice-evaluate`: edits made elsewhere, scored as ours are."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from mice_allennlp.config import defaults, parts
from mice_allennlp.config.settings import Settings
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.explaining.row_search import RowSearch
from mice_allennlp.explanation import Explanation
from mice_allennlp.jobs import stage2
from mice_allennlp.jobs.pairs import Pair, Pairs
from mice_allennlp.jobs.workload import Workload
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.trials import recording

_SETTINGS_USED = ("classifier", "task", "metrics", "seed", "data", "judges", "describe", "language")


class EvaluatingRun:
    def __init__(self, settings: Settings, pairs: Pairs) -> None:
        self.settings, self.pairs, self.inputs = settings, pairs, pairs.files

    def run(self, folder: RunFolder, force: bool) -> None:
        work = Workload.checked(self.settings, self.pairs)
        work = replace(
            work, settings=defaults.with_models(work.settings, work.classifier, work.task)
        )
        search = RowSearch(**parts.of_a_search(work.settings, work.classifier, LoadedModels()))
        search.models.judges()
        search.models.metrics()
        facts = {"rows": len(work.rows), "scores_pairs": True, "train_overlap": None}
        own = {"fields": self.pairs.fields}
        work.resume(folder, force, _SETTINGS_USED, "Edits of {data}", own, **facts)
        stage2.run(folder, work.cases, partial(self._judged, search))

    def _judged(self, search: RowSearch, pairs: Iterable[Any]) -> stage2.Results:
        for pair in pairs:
            yield recording.or_error(partial(_records, search, pair), recording.record_of(pair))


def _records(search: RowSearch, pair: Pair) -> list[Explanation]:
    if pair.edited is not None:
        return [search.judge(pair, pair.edited, pair.contrast_label, search.new_watch())]
    reason = recording.refusal(pair.example) or "the row has no edited text."
    return [replace(recording.record_of(pair), message=reason)]
