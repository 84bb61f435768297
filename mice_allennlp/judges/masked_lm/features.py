"""What a masked language model makes of a changed sentence, as numbers."""

from collections.abc import Callable, Sequence
from math import log
from typing import NamedTuple

import numpy as np

from mice_allennlp.engines.masked_language_model import States
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.sentences import within
from mice_allennlp.text.words import Span, word_spans

# Every third unchanged word is masked at once, so three passes score them all.
_STRIDE = 3
_NEAR, _REACH = 2, 14
_SHORT_WORDS = 2

Masks = tuple[str, tuple[Span, ...]]
LogProbs = Callable[[Sequence[Masks]], list[list[float]]]


class Features(NamedTuple):
    """Losses are in nats. A word's loss is how much less likely the edit makes it."""

    near_loss: float  # the greatest, among the two unchanged words on either side of a change
    far_loss: float  # the greatest among the others, where a contradiction shows
    total_loss: float  # of all the unchanged words
    new_words: float  # the log-probability of the least likely change
    new_over_old: float  # the same, less that of the words that it replaced
    changes: int
    log_length: float  # of the number of words
    log_size: float  # of the number of changed words


def around_changes(sentence: Edit) -> Edit:
    words, first, last = word_spans(sentence.original), sentence.changes[0], sentence.changes[-1]
    before = [word.start for word in words if word.end <= first.start][-_REACH:]
    after = [word.end for word in words if word.start >= last.end][:_REACH]
    return within(sentence, Span(min([first.start, *before]), max([last.end, *after])))


def masked_features(edit: Edit, log_probs: LogProbs) -> Features:
    """`log_probs` masks each item's spans at once, and scores each span."""
    words, old = word_spans(edit.original), tuple(change.span for change in edit.changes)
    kept = [word for word in words if not any(map(word.overlaps, old))]
    groups = [tuple(kept[offset::_STRIDE]) for offset in range(_STRIDE)]
    moved = [tuple(_moved(edit, word) for word in group) for group in groups]
    *before, removed = log_probs([(edit.original, spans) for spans in (*groups, old)])
    *after, added = log_probs([(edit.text, spans) for spans in (*moved, tuple(edit.new_spans))])
    removed = _as_if_short(removed, [span.of(edit.original) for span in old])
    added = _as_if_short(added, [change.new for change in edit.changes])
    losses = {
        word: then - now
        for group, thens, nows in zip(groups, before, after, strict=True)
        for word, then, now in zip(group, thens, nows, strict=True)
    }
    near = {
        word
        for span in old
        for word in (
            *[word for word in kept if word.end <= span.start][-_NEAR:],
            *[word for word in kept if word.start >= span.end][:_NEAR],
        )
    }
    return Features(
        near_loss=max([0.0, *(losses[word] for word in near)]),
        far_loss=max([0.0, *(loss for word, loss in losses.items() if word not in near)]),
        total_loss=sum(losses.values()),
        new_words=min(added),
        new_over_old=min(new - gone for new, gone in zip(added, removed, strict=True)),
        changes=len(old),
        log_length=log(max(1, len(words))),
        log_size=log(max(1, edit.size)),
    )


def _as_if_short(log_probs: list[float], texts: list[str]) -> list[float]:
    """A long phrase is unlikely however well it reads, so it counts by its mean."""
    lengths = (max(_SHORT_WORDS, len(word_spans(text))) for text in texts)
    return [each * _SHORT_WORDS / n for each, n in zip(log_probs, lengths, strict=True)]


def state_features(edit: Edit, before: States, after: States) -> np.ndarray:
    """
    From one pass with no mask: the mean state at the changes and the tokens beside them, and how
    the mean of all states has moved.
    """
    tokens = {
        i: Span(*offsets) for i, offsets in enumerate(after.offsets) if offsets[0] < offsets[1]
    }
    near = {
        position
        for span in edit.new_spans
        for position in (
            *[i for i, token in tokens.items() if token.end <= span.start][-1:],
            *[i for i, token in tokens.items() if token.overlaps(span)],
            *[i for i, token in tokens.items() if token.start >= span.end][:1],
        )
    }
    shift = after.vectors.mean(0) - before.vectors.mean(0)
    return np.concatenate([after.vectors[sorted(near) or [0]].mean(0), shift])


def _moved(edit: Edit, word: Span) -> Span:
    end = edit.moved(word).end
    return Span(end - (word.end - word.start), end)
