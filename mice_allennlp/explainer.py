"""Parts in, a row in, a record out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from operator import getitem, length_hint
from os import PathLike
from random import Random
from typing import Any

from tqdm.auto import tqdm

from mice_allennlp import recording
from mice_allennlp.classifiers import Classifier, Scorer
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.classifiers.self_check import ROWS_CHECKED, checked_on_rows
from mice_allennlp.common.components import is_built_in
from mice_allennlp.common.errors import MiceError
from mice_allennlp.common.interleaving import clock, interleaved
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.settings import Settings
from mice_allennlp.editors import Editor, EnsembleEditor
from mice_allennlp.editors.editor import TunedForAnotherTask
from mice_allennlp.explanation import Explanation
from mice_allennlp.judges import Judge
from mice_allennlp.judges.independence import refuse_if_same
from mice_allennlp.judges.labels import label_names, label_words, panel_for, words_in
from mice_allennlp.judges.languages import judges_for
from mice_allennlp.judges.reader import reader_label
from mice_allennlp.maskers import Masker
from mice_allennlp.metrics import EditMetric
from mice_allennlp.nn.language_model import LanguageModel
from mice_allennlp.request import NEEDS_REWRITES, Request
from mice_allennlp.searchers import Constraints, Problem, Searcher
from mice_allennlp.store.explanations import Explanations, with_facts
from mice_allennlp.tasks import Row, Task
from mice_allennlp.tasks.python_rows import as_row, as_rows
from mice_allennlp.tasks.text_pair import PAIR_KEYS
from mice_allennlp.tasks.unread import UnreadTexts
from mice_allennlp.text.languages import check_language, language_refusal
from mice_allennlp.text.protection import Protection
from mice_allennlp.text.words import Span

ROWS_AT_ONCE = 16


class Explainer:
    """
    Finds the smallest fluent edit that changes a model's prediction. Give it its parts, or let
    `load` build them:

        explainer = Explainer.load("model.tar.gz", editor="editor/model.tar.gz")
        print(explainer.explain("A dull film."))

    # Parameters

    judges : by the name under which a record holds each one's scores. Default: none.
    describe : words for the labels whose names say nothing, for the judges of meaning.
    extra_editors : they propose beside `editor` where the judges steer the search.
    language_model : weighs fluency in the search. Default: none.
    metrics : by the name under which a record holds each score.
    language : the rows' language, as a code such as `de`. Under `en`, rows that are clearly in
        another are refused.
    rows_at_once : how many rows `explain_many` searches side by side, in shared batches.
        Default: 16; but 1 with a local instruction model as the editor, or if a part other than
        the classifier is of a class of your own.
    """

    def __init__(
        self,
        classifier: Classifier,
        task: Task,
        masker: Masker,
        editor: Editor,
        searcher: Searcher,
        *,
        judges: Mapping[str, Judge] | None = None,
        describe: Mapping[str, str] | None = None,
        extra_editors: Sequence[Editor] = (),
        language_model: LanguageModel | None = None,
        metrics: Mapping[str, EditMetric] | None = None,
        seed: int = 0,
        language: str = "en",
        rows_at_once: int | None = None,
    ) -> None:
        self.classifier, self.task, self.masker = classifier, task, masker
        self.editor, self.searcher = editor, searcher
        self._language_model, self._metrics, self._seed = language_model, metrics or {}, seed
        self._judges, self._extra_editors = dict(judges or {}), extra_editors
        self._label_words = label_words(task, describe or {})
        self._language, self._rows_at_once = language, rows_at_once
        self._label_names = label_names(task) if classifier.reads_label_names else []
        self._rows_to_check = ROWS_CHECKED
        self._defaults, self._unread = Request(), UnreadTexts()
        # A Hugging Face model takes one text or a pair, and only a row tells which.
        self._for_keys: Callable[[tuple[str, ...]], Explainer] | None = None
        for name, judge in self._judges.items():
            if getattr(judge, "question", None) not in ("reads", "meaning"):
                raise MiceError(f'judges: "{name}" needs a question: "reads" or "meaning".')
            refuse_if_same(name, getattr(judge, "path", None), getattr(classifier, "model", None))

    @classmethod
    def load(
        cls,
        predictor: Any,
        editor: str | PathLike | None = None,
        *,
        labels: Sequence[str] | None = None,
        config: str | PathLike | None = None,
        overrides: dict[str, Any] | None = None,
    ) -> "Explainer":
        """
        # Parameters

        predictor : what `allennlp mice` takes; a loaded `Predictor` or `Classifier`; a
            transformers pipeline, or `(model, tokenizer)`; a scikit-learn pipeline; or a function
            from a list of texts to their probabilities or labels.
        editor : an instruction model's name, folder or GGUF file; what `tune_editor` returned; or
            a T5 or a masked language model. Default: SmolLM3-3B, on this machine.
        labels : a function's, a prompted model's, or a zero-shot model's candidates.
        config, overrides : as `--config` and `-o`. Their `contrast`, `contrast_label`, `protect`,
            `only`, `avoid` and `find` become the defaults of `explain`.
        """
        given = {} if editor is None else {"editor.path": str(editor)}
        return from_settings(
            cls, *settings_and_classifier(predictor, labels, config, overrides, given)
        )

    def explain(
        self,
        row: str | Row,
        contrast_label: str | int | None = None,
        protect: Any = None,
        *,
        only: Any = None,
        avoid: str | Sequence[str] = (),
        find: str | None = None,
        contrast: str | None = None,
        max_calls: int | None = None,
        alternatives: int | None = None,
    ) -> Explanation:
        """
        Explains a text, or a row such as `{"premise": ..., "hypothesis": ...}`.

        # Parameters

        contrast_label : the label to edit toward.
        protect : words, or `{"words": [...], "patterns": [...], "spans": [...]}`, to leave alone.
        only : the same forms, for all that may change.
        avoid : words that an edit may not write.
        find : `meaningful`, `complete`, `brittle`, or `any` for the smallest flip.
        contrast : with no `contrast_label`, `second` (the runner-up) or `gold`.
        max_calls, alternatives : the most predictor calls, and how many more edits to look for.
            Default: the searcher's.
        """
        request = self._defaults.overridden(
            contrast_label, protect, only, avoid, find, contrast, max_calls, alternatives
        )
        if request.contrast == "all":
            raise MiceError('with contrast "all", call explain_all or give a contrast_label.')
        return explain_row(*self._taking(row), request)[0]

    def explain_all(self, row: str | Row, protect: Any = None, **options: Any) -> list[Explanation]:
        """One explanation for each other label, the likeliest first, under `explain`'s options."""
        request = self._defaults.overridden(protect=protect, contrast="all", **options)
        return explain_row(*self._taking(row), request)

    def explain_many(self, rows: Any, *, progress: bool = True, **options: Any) -> Explanations:
        """
        Explains a list of rows, a DataFrame or a `datasets.Dataset`, under `explain`'s options;
        `contrast` may also be `all`. A row that fails gets a record with the status `error`.
        """
        request, records = self._defaults.overridden(**options), []
        listed = as_rows(rows)
        check_language(self._texts(listed), self._language)
        outcomes = interleaved(
            lambda job: explain_row(*self._taking(job[1]), request, job[0]),
            enumerate(listed),
            rows_at_once(self),
        )
        bar = tqdm(outcomes, total=length_hint(listed) or None, unit="row", disable=not progress)
        for (index, given), outcome in bar:
            kept = dict(given) if isinstance(given, Mapping) else {"row": given}
            records += recording.or_error(outcome.result, recording.new_record(kept, index))
        records.sort(key=lambda record: record.index)
        return with_facts(records, self.task.label_settings)

    def score(self, rows: Iterable[str | Row]) -> list[dict[str, float]]:
        """Each row's probabilities by label, from the model itself."""
        examples = [taker.task.example(row) for taker, row in map(self._taking, as_rows(rows))]
        return [each.probs for each in predictions(self.classifier, examples)]

    def _texts(self, rows: Iterable[Any]) -> Iterator[str]:
        """A row that has none gets its error in its own turn."""
        for given in rows:
            with suppress(MiceError):
                taker, row = self._taker(given)
                yield taker.task.example(row).text

    def _taker(self, given: str | Row) -> tuple["Explainer", Row]:
        """The row, and the explainer whose task fits it."""
        row = as_row(given, self.task.field or self.task.keys[0])
        keys = self.classifier.signature(list(row)).keys if self._for_keys else self.task.keys
        if self._for_keys and len(keys) > len(self.task.keys):
            return self._for_keys(tuple(keys)), row
        return self, row

    def _taking(self, given: str | Row) -> tuple["Explainer", Row]:
        """The same, after the checks that a new row gets."""
        taker, row = self._taker(given)
        self._unread.notice(row, taker.task.example(row), taker.task)
        if taker._rows_to_check > 0:
            taker.classifier = checked_on_rows(taker.classifier, [taker.task.example(row)])
            taker._rows_to_check -= 1
        return taker, row


def from_settings(kind: type[Explainer], settings: Settings, classifier: Classifier) -> Explainer:
    settings = defaults.for_editor(settings)

    @cache
    def for_keys(keys: tuple[str, ...]) -> Explainer:
        own = defaults.for_classifier(settings, classifier, keys)
        own = defaults.with_models(own, classifier, parts.task(own))
        built = parts.all_but_the_editor(own, classifier)
        explainer = kind(editor=parts.editor(own, built["task"]), **built)
        explainer._defaults = own.request
        return explainer

    if settings.task.keys() & {"type", "keys"}:
        return for_keys(())
    try:
        explainer = for_keys(())
    except TunedForAnotherTask:  # The editor may be one for pairs.
        return for_keys(PAIR_KEYS[0])
    explainer._for_keys = for_keys
    return explainer


def rows_at_once(explainer: Explainer) -> int:
    """A user's own class may keep a row's state on itself, so rows take turns with it."""
    editors = [explainer.editor, *explainer._extra_editors]
    used = [
        explainer.searcher,
        explainer.masker,
        *editors,
        *(member for each in editors if type(each) is EnsembleEditor for member in each.editors),
        *explainer._judges.values(),
        *explainer._metrics.values(),
    ]
    gains = explainer.editor.takes_many_rows and all(map(is_built_in, used))
    return explainer._rows_at_once or (ROWS_AT_ONCE if gains else 1)


def explain_row(
    explainer: Explainer, row: Row, request: Request, index: int = 0
) -> list[Explanation]:
    """A row's whole way to its records, one for each contrast label. Every caller enters here."""
    task, searcher, started = explainer.task, explainer.searcher, clock()
    if request.find == "complete" and not explainer.editor.rewrites:
        raise MiceError(NEEDS_REWRITES)
    example = task.example(row)
    row = task.with_label_names(row, example)
    record = recording.new_record(row, index, example, task.gold_label(row, example))
    if reason := recording.refusal(example) or language_refusal(example.text, explainer._language):
        return [replace(record, message=reason)]

    scorer = Scorer(explainer.classifier, example, request.max_calls or searcher.max_calls)
    record = recording.with_prediction(record, scorer)
    labels = request.contrast_labels(record, scorer.prediction(example.text), task, example)
    if isinstance(labels, str):
        return [recording.with_costs(replace(record, message=labels), scorer, started, {})]

    protected = request.protected(row, example.text)
    if record.unread_until is not None:
        protected.append(Span(0, record.unread_until))
    if record.unread_from is not None:
        protected.append(Span(record.unread_from, len(example.text)))

    records, gold = [], task.gold_labels(row, example) if task.multi_label else None
    judges = judges_for(explainer._judges, example.text, explainer._language)
    for label in labels:
        found = recording.with_contrast(record, label, gold)
        original = str(found.original_label)
        panel = panel_for(judges, task, explainer._label_words, example, original, label)
        avoided = Protection([*explainer._label_names, *request.avoid], "avoid")
        extras = explainer._extra_editors
        problem = Problem(
            scorer,
            request.goal(label, panel, record.thresholds),
            original,
            Random(ascii([explainer._seed, *example.inputs.values(), label])),
            Constraints(protected, avoided, request.allow_offensive),
            panel,
            partial(getitem, extras, 0) if extras else None,
        )
        if problem.editable(problem.unedited):
            solutions = searcher.solve(
                problem, explainer.masker, explainer.editor, request.alternatives
            )
            found = recording.with_solutions(found, solutions, problem)
            if request.find == "complete" and panel and found.changes:
                words = words_in(task, explainer._label_words, example)
                read = reader_label(panel, found.edit.text, words, original, label)
                found = replace(found, reader_label=read)
        else:
            found = replace(found, message=request.nothing_to_edit(row))
        records.append(recording.with_costs(found, scorer, started, explainer._metrics))
        scorer, started = scorer.renewed(), clock()
    return records
