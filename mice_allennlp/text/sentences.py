"""The sentences that an edit changes."""

from math import ceil

from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.words import Span, sentence_spans, touching, word_spans

_MOST_WORDS = 60


def short_sentences(text: str) -> list[Span]:
    """The sentences, with one that runs on cut into equal parts."""
    found = []
    for sentence in sentence_spans(text):
        words = word_spans(sentence.of(text))
        size = ceil(len(words) / ceil(len(words) / _MOST_WORDS)) if words else 1
        for first in range(0, len(words), size):
            part = words[first : first + size]
            found.append(Span(sentence.start + part[0].start, sentence.start + part[-1].end))
    return found


def changed_spans(edit: Edit, sentences: list[Span]) -> list[Span]:
    """Those of `sentences` that a change touches. A change across two of them joins them."""
    changed = [change.span for change in edit.changes]
    # A sentence that is taken out goes with a space, which changes nothing in its neighbour.
    gone = {c.span: s for c in edit.changes if not c.new for s in sentences if _is_all(s, c, edit)}
    cores = [gone.get(span, span) for span in changed]
    touched = [s for s in sentences if any(s.start <= c.end and c.start <= s.end for c in cores)]
    return touching([*changed, *touched])


def _is_all(sentence: Span, change: Change, edit: Edit) -> bool:
    text = edit.original
    return sentence.within(change.span) and change.span.of(text).strip() == sentence.of(text)


def within(edit: Edit, span: Span) -> Edit:
    """The changes that lie in `span`, as an edit of that stretch alone."""
    inside = (c for c in edit.changes if c.span.within(span))
    return Edit(span.of(edit.original), tuple(_shifted(c, -span.start) for c in inside))


def with_sentence(edit: Edit, span: Span, sentence: Edit) -> Edit:
    """`edit`, with the changes of `sentence` in place of its own in `span`."""
    others = (c for c in edit.changes if c.start < span.start or c.end > span.end)
    changes = [*others, *(_shifted(c, span.start) for c in sentence.changes)]
    return Edit(edit.original, tuple(sorted(changes)))


def _shifted(change: Change, by: int) -> Change:
    return Change(change.start + by, change.end + by, change.new)
