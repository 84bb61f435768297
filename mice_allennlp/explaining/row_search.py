"""Parts in, a row in, a record out."""

import logging
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from random import Random
from typing import NamedTuple

from mice_allennlp.classifiers import ChatClassifier, Classifier, Scorer
from mice_allennlp.classifiers.repeating import answers_in, require_repeatable
from mice_allennlp.classifiers.torch_classifier import TorchClassifier
from mice_allennlp.concurrency.lazy import Lazy, lazy
from mice_allennlp.concurrency.pool import as_finished
from mice_allennlp.concurrency.watch import Step, Watch
from mice_allennlp.editors import Editor
from mice_allennlp.engines.devices import MODEL_LOCK
from mice_allennlp.explaining.recipes import Recipe, recipe_for
from mice_allennlp.explaining.request import Request
from mice_allennlp.explaining.solutions import (
    edit_fields,
    with_metrics,
    with_solutions,
)
from mice_allennlp.explanation import Explanation
from mice_allennlp.judges import Judge
from mice_allennlp.judges.independence import refuse_if_same
from mice_allennlp.judges.judge import QUESTIONS
from mice_allennlp.judges.labels import label_names, label_words, panel_for, words_in
from mice_allennlp.judges.languages import judges_for
from mice_allennlp.judges.panel import Panel
from mice_allennlp.maskers import Masker
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.metrics import EditMetric
from mice_allennlp.searchers import CauseSearcher, Constraints, Problem, Searcher
from mice_allennlp.searchers.problem import Editors
from mice_allennlp.tasks import Example, Task
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.languages import language_refusal
from mice_allennlp.text.protection import Protection
from mice_allennlp.text.words import Span
from mice_allennlp.trials import recording
from mice_allennlp.trials.goal import goal_for

logger = logging.getLogger(__name__)

_NO_JUDGE = "No edit can be called brittle without a judge of meaning, and words for the labels."


class LazyParts(NamedTuple):
    """The parts that take long to load."""

    editor: Lazy[Editor]
    fallback_editor: Lazy[Editor] | None
    judges: Lazy[Mapping[str, Judge]]
    metrics: Lazy[Mapping[str, EditMetric]]


class RowSearch:
    """
    The command line, Python and the workbench all enter at `records`. The editors, the judges and
    the metrics may each be `Lazy`, and then load when a row first needs them.

    # Parameters

    fallback_editor : changes single words, for `find="any"` and where rewrites find no flip.
    cause_searcher : for `find="cause"`.
    judges, metrics : by the name under which a record holds each one's scores. Default: none.
    describe : words for the labels whose names say nothing, for the judges of meaning.
    request : what to ask of a row, unless a call says otherwise.
    language : the rows' language, as a code such as `de`. Under `en`, rows that are clearly in
        another are refused.
    row_timeout : the most seconds for one row; 0 is no limit.
    rows_at_once : how many rows are searched on threads side by side, which pays only where they
        wait for a server or a GPU. The editors, judges and metrics must then be safe for threads.
    """

    def __init__(
        self,
        classifier: Classifier,
        task: Task,
        masker: Masker,
        editor: Editor | Lazy[Editor],
        searcher: Searcher,
        *,
        fallback_editor: Editor | Lazy[Editor] | None = None,
        cause_searcher: Searcher | None = None,
        judges: Mapping[str, Judge] | Lazy[Mapping[str, Judge]] | None = None,
        metrics: Mapping[str, EditMetric] | Lazy[Mapping[str, EditMetric]] | None = None,
        describe: Mapping[str, str] | None = None,
        request: Request | None = None,
        seed: int = 0,
        language: str = "en",
        row_timeout: float = 0,
        rows_at_once: int | None = None,
    ) -> None:
        self.classifier, self.task, self.masker, self.searcher = classifier, task, masker, searcher
        self.cause_searcher = cause_searcher or CauseSearcher()
        if isinstance(judges, Mapping):
            check_judges(judges, classifier)
        self.models = LazyParts(
            lazy(editor),
            None if fallback_editor is None else lazy(fallback_editor),
            lazy(judges or {}),
            lazy(metrics or {}),
        )
        self.label_words = label_words(task, describe or {})
        self.request, self.seed, self.language = request or Request(), seed, language
        self.row_timeout, self.rows_at_once = row_timeout, rows_at_once or 1
        self._warn_of_no_judge = cache(partial(logger.warning, _NO_JUDGE))

    @property
    def editor(self) -> Editor:
        return self.models.editor()

    @property
    def judges(self) -> Mapping[str, Judge]:
        return self.models.judges()

    def prepare(self, with_editor: bool = True) -> None:
        """Loads what rows will need under the default request."""
        if (recipe := self.request.recipes[0]).writes:
            self.models.judges()
            self.models.metrics()
            if with_editor:
                self._editor_for(recipe)()

    def new_watch(self) -> Watch:
        return self._limited(Watch())

    def _limited(self, watch: Watch) -> Watch:
        """A model that we run ourselves cannot hang, and is quickest on the caller's thread."""
        watch.begin_row(self.row_timeout, not isinstance(self.classifier, TorchClassifier))
        return watch

    def results(
        self,
        cases: Iterable[Case],
        request: Request,
        on_step: Callable[[Case, Step], None] | None = None,
    ) -> Generator[list[Explanation], None, None]:
        """Each row's records, as it finishes. A row that fails gets an `error` record."""

        def records(case: Case, watch: Watch) -> list[Explanation]:
            watch.on_step = on_step and partial(on_step, case)
            work = partial(self._repeatable, case, request, watch)
            return recording.or_error(work, recording.record_of(case))

        lock = nullcontext() if isinstance(self.classifier, ChatClassifier) else MODEL_LOCK
        return as_finished(records, cases, self.rows_at_once, partial(Watch, lock=lock))

    def _repeatable(self, case: Case, request: Request, watch: Watch) -> list[Explanation]:
        """Among a search's many tries, a model that is random gives a flip by chance."""
        records = self.records(case, request, watch)
        flips = [each for r in records if r.flipped for each in answers_in(r, case.example)]
        require_repeatable(self.classifier, flips, watch)
        return records

    def records(self, case: Case, request: Request, watch: Watch) -> list[Explanation]:
        """A row's whole way to its records, one for each contrast label."""
        example, record = case.example, recording.record_of(case)
        if reason := recording.refusal(example) or language_refusal(example.text, self.language):
            return [replace(record, message=reason)]
        first = self.cause_searcher if not request.recipes[0].writes else self.searcher
        max_calls = request.max_calls or first.max_calls
        scorer = Scorer(self.classifier, example, max_calls, self._limited(watch))
        started = watch.seconds
        record = recording.with_prediction(record, scorer)
        labels = request.contrast_labels(case, scorer.prediction(example.text), self.task)
        if isinstance(labels, str):
            return [recording.with_costs(replace(record, message=labels), scorer, started)]

        records = []
        for label in labels:
            aimed = recording.with_contrast(record, label, case.gold_labels)
            for recipe in request.recipes:
                found = self._searched(aimed, case, request, recipe, scorer)
                if found.status != "not_flipped":
                    break
            records.append(self._finished(found, scorer, started))
            scorer, started = scorer.renewed(), watch.seconds
        return records

    def judge(self, case: Case, edited: str, label: str | None, watch: Watch) -> Explanation:
        """The record of an edit that was made elsewhere, toward `label` if that is known."""
        example, record = case.example, recording.record_of(case)
        if reason := recording.refusal(example):
            return replace(record, message=reason)
        if reason := recording.refusal(example.with_text(edited)):
            return replace(record, message=f"once edited, {reason}")
        scorer = Scorer(self.classifier, example, watch=self._limited(watch))
        started = watch.seconds
        record = recording.with_prediction(record, scorer)
        before, after = scorer.prediction(example.text), scorer.prediction(edited)
        label = label or after.nearest(before.others)
        record = recording.with_contrast(record, label, case.gold_labels)
        record = replace(record, status="flipped" if after.gives(label) else "not_flipped")
        original = str(record.original_label)
        if before.gives(label):  # There is no flip to count, but the edit can still be judged.
            record = replace(record, status="skipped", message=recording.already_gives(label))
            if record.thresholds:
                record = replace(record, original_label=label)
            else:
                original = before.others[0]
        goal = goal_for(label, record.thresholds)
        panel = self._panel(example, original, label, watch)
        problem = Problem(scorer, goal, original, Random(0), panel=panel)
        fields = edit_fields(Edit.between(example.text, edited), problem)
        return self._finished(replace(record, **fields), scorer, started)

    def _searched(
        self, record: Explanation, case: Case, request: Request, recipe: Recipe, scorer: Scorer
    ) -> Explanation:
        """One search, for the record's contrast label."""
        problem = self._problem(record, case, request, recipe, scorer)
        if not problem.editable(problem.unedited):
            return replace(record, message=request.nothing_to_edit(case))
        for text in request.unlike:
            problem = problem.avoiding(Edit.between(case.example.text, text))
        searcher = self.searcher if recipe.writes else self.cause_searcher
        if not recipe.is_minimal:
            recipe.check(problem.editors.of_sentences().rewrites, searcher.loads_its_editors)
        if problem.goal.keeps_meaning and problem.goal.verdict != "brittle":
            self._warn_of_no_judge()
        load = partial(scorer.watch.untimed, self._editor_for(recipe))
        editor = None if searcher.loads_its_editors else load()
        solutions = searcher.solve(problem, self.masker, editor, request.alternatives)
        record = with_solutions(replace(record, find=recipe.name), solutions, problem)
        return recipe.finished(record, problem)

    def _problem(
        self, record: Explanation, case: Case, request: Request, recipe: Recipe, scorer: Scorer
    ) -> Problem:
        example, watch = case.example, scorer.watch
        original, label = str(record.original_label), str(record.contrast_label)
        panel = self._panel(example, original, label, watch) if recipe.writes else None
        goal = replace(goal_for(label, record.thresholds), corrects_the_model=label in case.gold)
        protected = request.protected(case)
        if record.unread_until is not None:
            protected.append(Span(0, record.unread_until))
        if record.unread_from is not None:
            protected.append(Span(record.unread_from, len(example.text)))
        names = label_names(self.task) if self.classifier.reads_label_names else []
        avoided = Protection([*names, *request.avoid], "avoid")
        return Problem(
            scorer,
            recipe.aimed(goal, panel),
            original,
            Random(ascii([self.seed, *example.inputs.values(), label])),
            Constraints(protected, avoided, request.allow_offensive),
            panel,
            Editors(*(partial(watch.untimed, x) for x in (self.models.editor, self._word_editor))),
            recipe.proposers,
            words_in(self.task, self.label_words, example),
        )

    def _panel(self, example: Example, original: str, label: str, watch: Watch) -> Panel | None:
        judges = judges_for(watch.untimed(self.models.judges), example.text, self.language)
        return panel_for(judges, self.task, self.label_words, example, original, label)

    def _editor_for(self, recipe: Recipe) -> Lazy[Editor]:
        return (None if recipe.proposers else self.models.fallback_editor) or self.models.editor

    def _word_editor(self) -> Editor | None:
        editor = (self.models.fallback_editor or self.models.editor)()
        return None if editor.rewrites else editor

    def _finished(self, record: Explanation, scorer: Scorer, started: float) -> Explanation:
        """The metrics come after the cost, since their time is no part of it."""
        record = recording.with_costs(record, scorer, started)
        if record.edited is None or not recipe_for(record.find).writes:
            return record
        return with_metrics(record, scorer.watch.untimed(self.models.metrics))


def check_judges(judges: Mapping[str, Judge], classifier: Classifier) -> None:
    for name, judge in judges.items():
        if getattr(judge, "question", None) not in QUESTIONS:
            raise MiceError(f'judges: "{name}" needs a question, one of {quoted(QUESTIONS)}.')
        refuse_if_same(name, getattr(judge, "path", None), getattr(classifier, "model", None))
