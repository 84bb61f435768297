"""The Python entry point: it composes the components and explains one row at a time."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from random import Random
from typing import Any

from allennlp.predictors import Predictor

from mice_allennlp import recording
from mice_allennlp.classifiers import AllenNlpClassifier, CallableClassifier, Classifier, Scorer
from mice_allennlp.errors import MiceError
from mice_allennlp.experiment import Experiment, read_config
from mice_allennlp.explanation import Explanation
from mice_allennlp.protection import Protection
from mice_allennlp.searchers import Problem
from mice_allennlp.searchers.readability import Readability
from mice_allennlp.tasks import Example, Row
from mice_allennlp.tasks.task import find_key
from mice_allennlp.words import Span


class Explainer:
    """
    Finds the smallest fluent edit that changes a model's prediction. Make one with `load`:

        explainer = Explainer.load("model.tar.gz", editor="editor/model.tar.gz")
        print(explainer.explain("A dull film."))
    """

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self.classifier, self.task = experiment.classifier, experiment.task
        self.masker, self.searcher = experiment.masker, experiment.searcher
        self.editor = experiment.editor
        self._language_model, self._metrics = experiment.language_model, experiment.metrics

    @classmethod
    def load(
        cls,
        predictor: str | PathLike | Predictor | Classifier | Callable[[list[str]], Any],
        editor: str | PathLike | None = None,
        *,
        labels: Sequence[str] | None = None,
        config: str | PathLike | None = None,
        overrides: dict[str, Any] | None = None,
    ) -> "Explainer":
        """
        # Parameters

        predictor : what `allennlp mice` takes; or a loaded `Predictor` or `Classifier`; or a
            function from a list of texts to their probabilities.
        editor : an editor archive, or a pretrained T5's name or folder. Default: pretrained.
        labels : the names of a function's columns. A scikit-learn method needs none.
        config, overrides : as `--config` and `-o`.
        """
        given = {} if editor is None else {"editor.path": str(editor)}
        if isinstance(predictor, (str, PathLike)):
            given["classifier.path"] = str(predictor)
        experiment = Experiment(read_config(str(config)) if config else {}, overrides or {}, given)
        if isinstance(predictor, Classifier):
            experiment.classifier = predictor
        elif isinstance(predictor, Predictor):
            experiment.classifier = AllenNlpClassifier(predictor)
        elif callable(predictor):
            experiment.classifier = CallableClassifier(predictor, labels)
        elif "classifier.path" not in given:
            raise MiceError(
                f"cannot explain a {type(predictor).__name__}. Give a path, a name, a Predictor, "
                "or a function such as its predict_proba."
            )
        return cls(experiment)

    def explain(
        self, row: str | Row, contrast_label: str | int | None = None, protect: Any = None
    ) -> Explanation:
        """
        Explains a text, or a row such as `{"premise": ..., "hypothesis": ...}`.

        # Parameters

        contrast_label : the label to edit toward. Default: as the `contrast` setting says.
        protect : words, or `{"words": [...], "patterns": [...], "spans": [...]}`, to leave alone.
        """
        settings = self._experiment.settings
        if contrast_label is None and settings["contrast"] == "all":
            raise MiceError('with contrast "all", call explain_all or give a contrast_label.')
        label = settings["contrast_label"] if contrast_label is None else contrast_label
        return self._explain(self._as_row(row), 0, settings["contrast"], label, protect)[0]

    def explain_all(self, row: str | Row, protect: Any = None) -> list[Explanation]:
        """One explanation for each label but the predicted one, the likeliest first."""
        return self._explain(self._as_row(row), 0, "all", None, protect)

    def _as_row(self, row: str | Row) -> Row:
        return {self.task.field or self.task.keys[0]: row} if isinstance(row, str) else row

    def _explain(
        self, row: Row, index: int, contrast: str, label: str | int | None, protect: Any = None
    ) -> list[Explanation]:
        started, example = time.perf_counter(), self.task.example(row)
        record = recording.described(recording.blank_record(row, index), self.task, row, example)
        if record.message:
            return [record]
        scorer = Scorer(self.classifier, example, self.searcher.max_calls)
        record = recording.predicted(record, scorer)
        labels = self._contrast_labels(record, example, contrast, label)
        if isinstance(labels, str):
            return [recording.finished(replace(record, message=labels), scorer, started, {})]

        protections = [self._experiment.protection, row_protection(row), Protection(protect)]
        protected = [span for each in protections for span in each.spans_in(example.text)]
        if record.unread_from is not None:
            protected.append(Span(record.unread_from, len(example.text)))
        records = []
        for each in labels:
            solved = self._solved(replace(record, contrast_label=each), scorer, protected)
            records.append(recording.finished(solved, scorer, started, self._metrics))
            scorer.calls, started = 0, time.perf_counter()
        return records

    def _contrast_labels(
        self, record: Explanation, example: Example, contrast: str, label: str | int | None
    ) -> list[str] | str:
        """The labels to edit toward, or why there are none."""
        assert record.original_probs is not None
        if label is not None:
            wanted = self.task.label(label, example)
            already = f'the predictor already gives "{wanted}".'
            return already if wanted == record.original_label else [wanted]
        if contrast == "gold":
            if record.gold_label is None:
                return "the row has no gold label."
            right = "the predictor got it right."
            return right if record.gold_label == record.original_label else [record.gold_label]
        return recording.by_probability(record.original_probs)[1 : None if contrast == "all" else 2]

    def _solved(self, record: Explanation, scorer: Scorer, protected: list[Span]) -> Explanation:
        assert record.original_label is not None and record.contrast_label is not None
        example, seed = scorer.example, self._experiment.settings["seed"]
        problem = Problem(
            scorer,
            record.original_label,
            record.contrast_label,
            protected,
            Random(ascii([seed, *example.inputs.values(), record.contrast_label])),
            Readability(example.text, self._language_model),
        )
        if not problem.editable(problem.unedited):
            return replace(record, message="every word is protected, or unread by the predictor.")
        best, *others = self.searcher.solve(problem, self.masker, self.editor)
        return replace(
            record,
            status="flipped" if best.attempt.flips else "not_flipped",
            irreducible=best.irreducible,
            alternatives=[
                {
                    **recording.edit_fields(each.attempt.edit, scorer),
                    "irreducible": each.irreducible,
                }
                for each in others
            ],
            **recording.edit_fields(best.attempt.edit, scorer),
        )


def records_for_run(explainer: Explainer, index: int, row: Row) -> list[Explanation]:
    """A run's lines for one row that has been checked."""
    settings, task = explainer._experiment.settings, explainer.task
    return recording.or_error(
        lambda: explainer._explain(row, index, settings["contrast"], settings["contrast_label"]),
        recording.described(recording.blank_record(row, index), task, row, task.example(row)),
    )


def row_protection(row: Row) -> Protection:
    key = find_key(row, ["protect"])
    return Protection(row[key] if key else None)
