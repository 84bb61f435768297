"""A row's search for Python callers: their rows, their keywords and their kinds of result."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from functools import cached_property, partial
from os import PathLike
from typing import Any

from tqdm.auto import tqdm
from typing_extensions import Unpack

from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.classifiers.self_check import ROWS_CHECKED, check_on_rows
from mice_allennlp.concurrency.watch import Watch
from mice_allennlp.config.keywords import (
    CallKeywords,
    ExplainKeywords,
    LoadKeywords,
    RowKeywords,
    check_keywords,
    keyword_layers,
)
from mice_allennlp.config.loading import Origin, settings_and_classifier
from mice_allennlp.config.settings import Settings
from mice_allennlp.dataset_readers.sources import chosen_rows
from mice_allennlp.explaining.request import OPTIONS, Request
from mice_allennlp.explaining.row_search import RowSearch
from mice_allennlp.explanation import Explanation
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.reports.explanations import Explanations
from mice_allennlp.tasks import Row
from mice_allennlp.tasks.case import Case
from mice_allennlp.tasks.python_rows import as_row, as_rows
from mice_allennlp.tasks.text_pair import PAIR_KEYS
from mice_allennlp.tasks.unread import UnreadTexts
from mice_allennlp.text.languages import check_language
from mice_allennlp.trials import recording

# An editor's prompts and the default models depend on these.
_NEED_OTHER_MODELS = {"describe", "language"}


class Explainer(RowSearch):
    """
    Finds a small edit that changes a model's prediction. Let `load` build it:

        explainer = Explainer.load("model.tar.gz")
        print(explainer.explain("A dull film."))

    Or give it parts of your own, as `Explainer(classifier, task, masker, editor, searcher)`, with
    the keywords of `RowSearch`.
    """

    _origin: Origin | None = None  # Unless it was given its parts.
    _rows_checked = 0

    @classmethod
    def load(
        cls,
        predictor: Any,
        editor: str | PathLike | None = None,
        *,
        labels: Sequence[str] | None = None,
        config: str | PathLike | None = None,
        overrides: dict[str, Any] | None = None,
        **keywords: Unpack[LoadKeywords],
    ) -> "Explainer":
        """
        Loads the predictor. Any other model loads when a row first needs it.

            Explainer.load(pipeline, field="review", describe={0: "negative", 1: "positive"})

        # Parameters

        predictor : what `allennlp mice` takes; a loaded `Predictor` or `Classifier`; a
            transformers pipeline, or `(model, tokenizer)`; a scikit-learn pipeline; or a function
            from a list of texts to their probabilities or labels.
        editor : an instruction model's name, folder or GGUF file; what `tune_editor` returned; or
            a T5 or a masked language model. Default: SmolLM3-3B, on this machine.
        labels : a function's, a prompted model's, or a zero-shot model's candidates.
        config, overrides : as `--config` and `-o`.
        keywords : the flags of `allennlp mice`, such as `label_field` for `--label-field`. Those
            that `explain` takes too become its defaults.
        """
        layers = [overrides, *keyword_layers(keywords, LoadKeywords)]
        layers += [] if editor is None else [{"editor.path": str(editor)}]
        return cls.from_settings(*settings_and_classifier(predictor, labels, config, *layers))

    @classmethod
    def from_settings(cls, settings: Settings, classifier: Classifier) -> "Explainer":
        return cls._from(Origin(settings, classifier))

    @classmethod
    def _from(cls, origin: Origin) -> "Explainer":
        explainer = cls(**origin.parts())
        explainer._origin = origin
        return explainer

    def explain(
        self,
        row: str | Row,
        contrast_label: str | int | None = None,
        protect: Any = None,
        *,
        watch: Watch | None = None,
        **keywords: Unpack[CallKeywords],
    ) -> Explanation:
        """
        Explains a text, or a row such as `{"premise": ..., "hypothesis": ...}`.

            explainer.explain("A dull film.", find="cause").evidence

        # Parameters

        contrast_label : the label to edit toward.
        protect : words, or `{"words": [...], "patterns": [...], "spans": [...]}`, to leave alone.
        only : the same forms, for all that may change.
        avoid : words that an edit may not write.
        find : `meaningful`, `complete`, `brittle`, `any` for the smallest flip, or `cause` for the
            least to take out.
        contrast : with no `contrast_label`, `second` (the runner-up) or `gold`.
        max_calls, alternatives : the most predictor calls, and how many more edits to look for.
        watch : to follow the search, or to cancel it from another thread.
        keywords : also `field`, `describe` and the other flags that concern a row.
        """
        given = {"contrast_label": contrast_label, "protect": protect, **keywords}
        request, settings = self._split(given)
        if request.contrast == "all":
            raise MiceError('with contrast "all", call explain_all or give a contrast_label.')
        taker = self.for_row(row, **settings)
        return taker.records(taker.read(row), request, watch or taker.new_watch())[0]

    def explain_all(
        self,
        row: str | Row,
        protect: Any = None,
        *,
        watch: Watch | None = None,
        **keywords: Unpack[CallKeywords],
    ) -> list[Explanation]:
        """
        One explanation for each other label, the likeliest first, under `explain`'s keywords.

            for each in explainer.explain_all("Where is my card?"): print(each)
        """
        request, settings = self._split({"protect": protect, **keywords, "contrast": "all"})
        taker = self.for_row(row, **settings)
        return taker.records(taker.read(row), request, watch or taker.new_watch())

    def explain_many(
        self,
        rows: Any,
        *,
        limit: int | None = None,
        sample: int | None = None,
        progress: bool = True,
        **keywords: Unpack[ExplainKeywords],
    ) -> Explanations:
        """
        Explains a list of rows, a DataFrame or a `datasets.Dataset`, under `explain`'s keywords;
        `contrast` may also be `all`. A row that fails gets a record with the status `error`.

            explainer.explain_many(table, field="review", sample=50).to_pandas()
        """
        request, settings = self._split(keywords)
        own, listed = self._variant(settings), as_rows(rows)
        chosen = sorted(chosen_rows(len(listed), limit, sample, own.seed))
        records: list[Explanation] = []
        cases: dict[Explainer, list[Case]] = defaultdict(list)

        def read(index: int) -> list[Explanation]:
            taker = own.for_row(listed[index])
            case = taker.read(listed[index], index)
            cases[taker].append(case)
            return []

        for index in chosen:
            kept = listed[index] if isinstance(listed[index], Mapping) else {"row": listed[index]}
            records += recording.or_error(partial(read, index), recording.new_record(kept, index))
        check_language((c.example.text for each in cases.values() for c in each), own.language)
        with tqdm(total=len(chosen), initial=len(records), unit="row", disable=not progress) as bar:
            for taker, its_cases in cases.items():
                with closing(taker.results(its_cases, request)) as results:
                    for found in results:
                        records += found
                        bar.update()
        records.sort(key=lambda record: record.index)
        return Explanations.of_a_job(records, own.task.label_settings, rows=rows)

    def score(
        self, rows: Iterable[str | Row], **keywords: Unpack[RowKeywords]
    ) -> list[dict[str, float]]:
        """
        Each row's probabilities by label, from the model itself.

            explainer.score(["A dull film."])[0]["positive"]
        """
        check_keywords(keywords, RowKeywords)
        examples = [self.for_row(row, **keywords).read(row).example for row in as_rows(rows)]
        return [each.probs for each in predictions(self.classifier, examples)]

    def judged(
        self,
        row: str | Row,
        edited: str,
        contrast_label: str | int | None = None,
        watch: Watch | None = None,
    ) -> Explanation:
        """
        The record of an edit of your own, with the model's answer and the judges' verdict.

            explainer.judged("A dull film.", "A lively film.").verdict
        """
        taker = self.for_row(row)
        case = taker.read(row)
        label = None if contrast_label is None else taker.task.label(contrast_label, case.example)
        return taker.judge(case, edited, label, watch or taker.new_watch())

    def read(self, row: str | Row, index: int = 0) -> Case:
        """The row as this explainer's task takes it. The predictor is checked on the first few."""
        given = self._as_row(row)
        case = Case.read(self.task, given, index)
        self._unread.notice(given, case.example, self.task)
        if self._rows_checked < ROWS_CHECKED:
            check_on_rows(self.classifier, [case.example], self.row_timeout)
            self._rows_checked += 1
        return case

    @property
    def can_rewrite(self) -> bool:
        """Whether the editor writes whole sentences. No editor is loaded to find that out."""
        return self._origin.rewrites() if self._origin else self.editor.rewrites

    @property
    def takes_pairs_too(self) -> bool:
        """A Hugging Face model takes one text or a pair, and only a row tells which."""
        return bool(self._more_keys(PAIR_KEYS[0]))

    def for_row(self, row: str | Row, **keywords: Any) -> "Explainer":
        """The explainer whose task fits the row, under the keywords' settings."""
        own = self._variant(keywords)
        return own._variant({}, own._more_keys(list(own._as_row(row))))

    def _as_row(self, row: str | Row) -> Row:
        return as_row(row, self.task.field or self.task.keys[0])

    def _more_keys(self, row_keys: Sequence[str]) -> Sequence[str]:
        """The model's inputs for such a row, if they are more than the task has."""
        keys = self._origin.inputs_for(row_keys) if self._origin else ()
        return keys if len(keys) > len(self.task.keys) else ()

    def _split(self, keywords: Mapping[str, Any]) -> tuple[Request, dict[str, Any]]:
        """A call's request, and the keywords that are no part of one."""
        check_keywords(keywords, ExplainKeywords)
        given = {name: value for name, value in keywords.items() if value is not None}
        request = self.request.overridden(**{n: given.pop(n) for n in OPTIONS if n in given})
        return request, given

    def _variant(self, keywords: Mapping[str, Any], row_keys: Sequence[str] = ()) -> "Explainer":
        if not keywords and not row_keys:
            return self
        if self._origin is None:
            raise MiceError(
                f"this explainer was given its parts, so set {quoted(keywords)} on those."
            )
        if (name := repr((keywords, row_keys))) not in self._variants:
            variant = self._from(self._origin.under(keywords, row_keys))
            if not row_keys and _NEED_OTHER_MODELS.isdisjoint(keywords):
                variant.models = self.models
            self._variants[name] = variant
        return self._variants[name]

    @cached_property
    def _variants(self) -> dict[str, "Explainer"]:
        return {}

    @cached_property
    def _unread(self) -> UnreadTexts:
        return UnreadTexts()
