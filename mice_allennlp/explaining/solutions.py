"""Filling in the fields of a record that come from a search."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import regex

from mice_allennlp.classifiers.self_check import checked_prediction
from mice_allennlp.explanation import Explanation
from mice_allennlp.judges.reader import reader_label
from mice_allennlp.metrics import EditMetric
from mice_allennlp.searchers import Problem, Solution
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.words import word_spans
from mice_allennlp.trials.recording import scored_fields

# The most sentences that the judge reads for `unchanged`.
_MOST_READ = 8


def with_solutions(
    record: Explanation, solutions: Sequence[Solution], problem: Problem
) -> Explanation:
    best, *others = (
        {**edit_fields(each.attempt.edit, problem), "irreducible": each.irreducible}
        for each in solutions
    )
    if solutions[0].attempt.flips:
        return replace(record, status="flipped", alternatives=others, **best)
    best["verdict"] = None  # A verdict says what a flip shows.
    return replace(record, status="not_flipped", reason=_reason(problem, solutions[0]), **best)


def with_evidence(record: Explanation, problem: Problem | None = None) -> Explanation:
    """For a cause: what it takes out, each once. Punctuation is named only if no word goes."""
    if not record.flipped:
        was_hindered = record.reason in ("calls", "protected")
        return record if was_hindered else replace(record, reason="no_cause")
    taken = (change["old"].strip() for change in record.changes)
    # A word takes along the marks that it would leave stranded.
    words = [each.strip(".,;/@- ") or each for each in taken]
    words = [each for each in words if regex.search(r"[^\p{P}\s]", each)] or words
    once = {word.casefold(): word for word in reversed(words)}
    return replace(record, evidence=sorted(once.values(), key=words.index))


def with_unchanged(record: Explanation, problem: Problem) -> Explanation:
    """The sentences that still speak for the original label, and that the model thus ignores."""
    if not (record.flipped and problem.panel and len(problem.scorer.example.inputs) == 1):
        return record
    changed, text = problem.panel.changed(record.edit), record.edit.original
    left = [s.of(text) for s in problem.panel.sentences if not any(map(s.overlaps, changed))]
    read = sorted(sorted(left, key=len)[:_MOST_READ], key=left.index)
    return replace(record, unchanged=list(compress(read, problem.opposes(read))))


def with_reader_label(record: Explanation, problem: Problem) -> Explanation:
    if not (problem.panel and record.changes):
        return record
    labels = problem.original_label, problem.contrast_label
    read = reader_label(problem.panel, record.edit.text, problem.label_words, *labels)
    return replace(record, reader_label=read)


def _reason(problem: Problem, closest: Solution) -> str:
    """One of `REASONS`."""
    if problem.needs_an_offensive_edit():
        return "offensive"
    if problem.scorer.ran_out:
        return "calls"
    if not closest.attempt.edit.changes:
        return "no_change"
    editable, words = problem.editable(problem.unedited), word_spans(problem.unedited.text)
    return "protected" if len(editable) < len(words) / 2 else "no_flip"


def edit_fields(edit: Edit, problem: Problem) -> dict[str, Any]:
    """The fields that describe one edit: a record's own, or one of its `alternatives`."""
    after = checked_prediction(problem.scorer, edit.text)
    return {
        **scored_fields(edit, after, problem.contrast_label),
        "verdict": problem.verdict(edit),
        "judgements": problem.panel.judgements(edit) if problem.panel else [],
    }


def with_metrics(record: Explanation, metrics: Mapping[str, EditMetric]) -> Explanation:
    scores = {name: metric.score(record) for name, metric in metrics.items()}
    return replace(
        record, metrics={k: v for k, v in scores.items() if v is not None and np.isfinite(v)}
    )
