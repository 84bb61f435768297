"""Guessing what a change would do to the prediction, from one gradient and no further call."""

from collections.abc import Sequence

import numpy as np

from mice_allennlp.classifiers import Target
from mice_allennlp.edits import Change
from mice_allennlp.searchers.problem import Attempt, Problem
from mice_allennlp.words import Span


def obstacle(problem: Problem, attempt: Attempt) -> Target:
    """The score that stands in the way of a flip."""
    return Target(attempt.rival, against=problem.contrast_label)


def gains(problem: Problem, attempt: Attempt, changes: Sequence[Change]) -> np.ndarray:
    """Each change's first-order effect on the margin. `changes` apply to the attempt's text."""
    classifier, text = problem.scorer.classifier, attempt.edit.text
    if not (classifier.has_gradients and changes):
        return np.zeros(len(changes))
    found = problem.scorer.gradients(text, obstacle(problem, attempt))
    replaced = found.tokens_in([change.span for change in changes])
    beside = found.tokens_in([Span(change.start - 2, change.end + 2) for change in changes])
    removal = replaced @ (found.gradients * found.embeddings).sum(-1)
    phrases = classifier.embed(problem.example(attempt.edit), [c.new.strip() for c in changes])
    insertion = [
        found.gradients[tokens].mean(0) @ phrase.sum(0) if tokens.any() and len(phrase) else 0.0
        for tokens, phrase in zip(
            np.where(replaced.any(1)[:, None], replaced, beside), phrases, strict=True
        )
    ]
    return removal - insertion


def usefulness(problem: Problem, attempt: Attempt) -> dict[Change, float]:
    """The margin that each of an attempt's changes brings, for each word that it costs."""
    edit = attempt.edit
    undoing = [
        Change(*span, change.span.of(edit.original))
        for change, span in zip(edit.changes, edit.new_spans, strict=True)
    ]
    losses = -gains(problem, attempt, undoing)
    return {
        change: loss / max(1, change.size(edit.original))
        for change, loss in zip(edit.changes, losses, strict=True)
    }
