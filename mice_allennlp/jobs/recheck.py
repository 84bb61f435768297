"""
A model can change while its name, its address or its function's code does not. So where the
fingerprint cannot vouch for one, what it said in the finished rows is asked again.
"""

import copy
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from more_itertools import chunked

from mice_allennlp.classifiers import Classifier, Scorer
from mice_allennlp.classifiers.repeating import (
    SERVER_TOLERANCE,
    answers_in,
    is_on_a_server,
    unrepeated,
)
from mice_allennlp.classifiers.torch_classifier import TorchClassifier
from mice_allennlp.components import registered
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.config import parts
from mice_allennlp.config.resuming.fingerprints import Fingerprint
from mice_allennlp.config.settings import Settings
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.digests import downloaded
from mice_allennlp.judges import Judge
from mice_allennlp.judges.chat import ChatJudge
from mice_allennlp.judges.labels import label_words, panel_for
from mice_allennlp.messages.errors import at, reported_as
from mice_allennlp.reports.progress import tracked
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks import Example, Task

logger = logging.getLogger(__name__)

_ROWS, _RECORDS_AT_ONCE = 3, 32
# Another machine or a GPU moves a probability by less.
_TOLERANCE = 1e-3
# A server's answer wavers now and then. If more of the rows differ each time, it is another model.
TRIES, _WAVERING_SHARE = 3, 0.1
_LIBRARIES = ("builtins", "mice_allennlp", "allennlp", "allennlp_models", "torch", "transformers")
_PREDICTOR = "classifier (its scores for the rows that are done)"
# The keys of a fingerprint on which the predictor's and the judges' answers depend.
_OF_THE_MODELS = ("classifier", "task", "masker", "judges", "the code of")
TRAINING_DATA = "the training data"


def is_known(settings: Settings, classifier: Classifier) -> bool:
    """
    Whether an equal fingerprint proves that the predictor is the same. It does not for a server,
    for an adapter on another model, or for the user's code, which a pickle may call too.
    """
    path, adapter = str(settings.classifier.get("path")), "adapter_config.json"
    is_adapter = Path(path, adapter).expanduser().exists() or downloaded(path, adapter)
    if not isinstance(classifier, TorchClassifier) or is_adapter:
        return False
    reader = getattr(classifier, "reader", None)
    pieces = [classifier, reader, getattr(classifier, "tokenizer", None)]
    pieces += [*classifier.model.modules(), *getattr(reader, "__dict__", {}).values()]
    return not classifier.own_call and all(_is_stock(type(each)) for each in pieces)


def _is_stock(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in _LIBRARIES


def example_of(record: Explanation, task: Task) -> Example:
    key = next((key for key in task.text_keys if key not in record.context), task.keys[0])
    inputs = {name: record.context.get(name, record.original) for name in task.text_keys}
    labels = task.labels or tuple(record.original_probs or ())
    return Example(inputs, key, key, labels, fixed=task.fixed(record.input))


@dataclass
class Recheck:
    """Of the finished rows of a run."""

    folder: RunFolder
    settings: Settings
    classifier: Classifier
    task: Task
    of_the_editor: Callable[[], list[str]] = list

    def prepare(self, used: Fingerprint, force: bool, stage1: Fingerprint | None = None) -> None:
        """As `RunFolder.prepare`. Of a server's rows, the few that differ are left to be redone."""
        self.stale: set[int] = set()
        self.is_known = is_known(self.settings, self.classifier)
        self._is_vouched_for, self._is_forced = self.is_known and used.is_complete, force
        stored = self.folder.state().get("stage2", {})
        self._changed = [k for k in stored | used.values if stored.get(k) != used.values.get(k)]
        self.folder.prepare(stage1, used, force, partial(self._differences, bool(stage1)))
        if self.stale and self.folder.has_edits():
            logger.warning("Redoing %d rows that a server answers otherwise now.", len(self.stale))
            self.folder.edits.drop(self.stale)

    def may_stand(self, is_a_check: bool) -> bool:
        """
        Whether the folder's findings may. Only with records is it known to be of this model and
        these rows. They hold too few of the model's answers for a check to rest on, if nothing
        else vouches for the model.
        """
        if self._is_forced or self.stale or TRAINING_DATA in self._changed:
            return False
        return self.folder.has_edits() and (self._is_vouched_for or not is_a_check)

    @property
    def has_the_same_models(self) -> bool:
        """If so, the answers that a stopped job kept may be used without asking again."""
        is_changed = any(key.startswith(_OF_THE_MODELS) for key in self._changed)
        return self._is_vouched_for and not (is_changed or self._is_forced)

    def _differences(self, keeps_a_tuned_editor: bool) -> list[str]:
        """`force` keeps no unvouched result, so then only a tuned editor is worth asking for."""
        redone = ["a model that no fingerprint can vouch for"]
        redone *= self._is_forced and not self._is_vouched_for
        if redone and not keeps_a_tuned_editor:
            return redone
        failure = "a model fails on a text that it has answered before"
        with at(self.folder.path), reported_as(failure, "Mend it, and run the command again."):
            return (
                self._of_the_predictor() or self._of_the_judges() or self.of_the_editor() or redone
            )

    def _of_the_predictor(self) -> list[str]:
        is_remote = is_on_a_server(self.classifier)
        first = islice((r for r in self.folder.edits.readable() if r.original_probs), _ROWS)
        if not is_remote and not all(map(self._repeats, first)):
            return [_PREDICTOR]
        differs = not self.is_known and self._differs("original_probs", self._rescored, is_remote)
        return [_PREDICTOR] * differs

    def _repeats(self, record: Explanation) -> bool:
        original = next(answers_in(record, example := example_of(record, self.task)))
        return original.gap(Scorer(self.classifier, example).prediction(example.text)) <= _TOLERANCE

    def _rescored(self, records: list[Explanation]) -> list[Explanation]:
        held = [(r, each) for r in records for each in answers_in(r, example_of(r, self.task))]
        once = {(r.index, each.example.text): each for r, each in held}
        watch = Watch(self.settings.row_timeout, may_hang=True)
        changed = [each for each, _ in unrepeated(self.classifier, [*once.values()], watch)]
        return [record for record, each in held if each in changed]

    def _of_the_judges(self) -> list[str]:
        configs = self.settings.judge_configs
        kinds = [registered(Judge, each["type"], "judges")[0] for each in configs]
        unknown = [issubclass(kind, ChatJudge) or not _is_stock(kind) for kind in kinds]
        if not (any(unknown) and any(each.judgements for each in self.folder.edits.readable())):
            return []
        words = label_words(self.task, parts.descriptions(self.settings, self.task))
        for i, (name, judge) in enumerate(
            parts.judges(self.settings, self.classifier, LoadedModels()).items()
        ):
            rejudged = partial(self._rejudged, name, _uncached(judge), words)
            if unknown[i] and self._differs("judgements", rejudged, isinstance(judge, ChatJudge)):
                return [f"judges.{i} (its scores for the rows that are done)"]
        return []

    def _rejudged(
        self, name: str, judge: Judge, words: dict[str, str], records: list[Explanation]
    ) -> list[Explanation]:
        def differs(record: Explanation) -> bool:
            labels = str(record.original_label), str(record.contrast_label)
            if name not in record.judgements[0] or record.status == "skipped":
                return False
            example = example_of(record, self.task)
            panel = panel_for({name: judge}, self.task, words, example, *labels)
            pairs = zip(
                record.judgements, panel.judgements(record.edit) if panel else (), strict=False
            )
            return any(abs(old[name] - now[name]) > SERVER_TOLERANCE for old, now in pairs)

        return list(filter(differs, records))

    def _differs(
        self, key: str, ask: Callable[[list[Explanation]], list[Explanation]], is_remote: bool
    ) -> bool:
        """`ask` gets the records that have `key`, and returns those that do not hold now."""

        def records() -> Iterable[Explanation]:
            return (each for each in self.folder.edits.readable() if getattr(each, key))

        allowed = is_remote and _WAVERING_SHARE * len({each.index for each in records()})
        stale: set[int] = set()
        for chunk in chunked(tracked("Checking finished rows", records()), _RECORDS_AT_ONCE):
            for attempt in range(TRIES):
                # Alone, a text has no batch to move its scores.
                alone = attempt and not is_remote
                chunk = [r for r in chunk if ask([r])] if alone else chunk and ask(chunk)
            stale |= {each.index for each in chunk}
            if len(stale) > allowed:
                return True
        self.stale |= stale
        return False


def _uncached(judge: Any) -> Judge:
    if isinstance(judge, ChatJudge):
        judge = copy.copy(judge)
        judge.model = judge.model.uncached()
    return judge
