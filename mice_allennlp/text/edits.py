"""An edit is a patch on the user's own string. Pure Python: no tokens, no tensors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from mice_allennlp.text.words import UNSPACED, Span, touching, word_distance, word_spans

_CLOSERS = tuple(",.;:!?)")


class Change(NamedTuple):
    """
    Put `new` in place of code points `start` to `end`.

        Change(2, 6, "lively").span.of("A dull film.")  # "dull"
    """

    start: int
    end: int
    new: str

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def growth(self) -> int:
        return len(self.new) - (self.end - self.start)

    def size(self, text: str) -> int:
        return word_distance(self.span.of(text), self.new)

    @classmethod
    def fitted(cls, text: str, span: Span, words: str) -> "Change":
        """Replaces `span` by `words`, and sets the spaces on either side right."""
        (start, end), old, new = span, span.of(text), words.strip()
        before, after = text[:start][-1:], text[end : end + 1]
        if not new:
            if before == " " and (not after.strip() or after in _CLOSERS):
                start -= 1
            elif after == " " and (not before.strip() or before == "("):
                end += 1
            elif _would_fuse(before, after):
                new = " "
            return cls(start, end, new)
        if before == " " and new.startswith(_CLOSERS) and not old.startswith(_CLOSERS):
            start -= 1
        elif _would_fuse(before, new[0]) and not old[:1].isalnum():
            new = " " + new
        if _would_fuse(new[-1], after) and not _would_fuse(old[-1:], after):
            new += " "
        return cls(start, end, new)


def _would_fuse(left: str, right: str) -> bool:
    if UNSPACED.search(left + right):
        return False
    return right.isalnum() and (left.isalnum() or left in _CLOSERS)


@dataclass(frozen=True)
class Edit:
    """
    Sorted, disjoint changes to `original`. Everything outside them stays as it is.

        Edit("A dull film.", (Change(2, 6, "lively"),)).text  # "A lively film."
    """

    original: str
    changes: tuple[Change, ...] = ()

    def __post_init__(self) -> None:
        edges = [0, *(edge for c in self.changes for edge in c.span), len(self.original)]
        if any(a > b for a, b in pairwise(edges)):
            raise ValueError(f"changes must be sorted, disjoint and in the text: {self.changes}")

    @classmethod
    def between(cls, original: str, edited: str) -> "Edit":
        """The word-level changes that turn `original` into exactly `edited`."""
        return cls(original, tuple(_split(original, Change(0, len(original), edited))))

    @cached_property
    def text(self) -> str:
        return _patched(self.original, Span(0, len(self.original)), self.changes)

    @cached_property
    def size(self) -> int:
        """Words inserted, deleted or replaced."""
        return word_distance(self.original, self.text)

    @cached_property
    def new_spans(self) -> list[Span]:
        """Where each change's new text stands in `text`."""
        spans, shift = [], 0
        for change in self.changes:
            spans.append(Span(change.start + shift, change.start + shift + len(change.new)))
            shift += change.growth
        return spans

    def moved(self, span: Span) -> Span:
        """Where a span of the original stands in `text`, grown to hold the changes that it cuts."""
        start = span.start + sum(c.growth for c in self.changes if c.end <= span.start)
        end = span.end + sum(c.growth for c in self.changes if c.start < span.end)
        for change, new in zip(self.changes, self.new_spans, strict=True):
            if change.start < span.start < change.end:
                start = new.start
            if change.start < span.end < change.end:
                end = new.end
        return Span(start, max(start, end))

    def before_and_after(self, span: Span) -> tuple[str, str]:
        """A stretch of the original, and the same with the changes that lie wholly in it."""
        inside = [c for c in self.changes if span.start <= c.start and c.end <= span.end]
        return span.of(self.original), _patched(self.original, span, inside)

    def without(self, undone: Iterable[Change]) -> "Edit":
        dropped = set(undone)
        return Edit(self.original, tuple(c for c in self.changes if c not in dropped))

    def replacing(self, old: Change, new: Change) -> "Edit | None":
        """With `new` in place of `old`, unless it would run into another change."""
        changes = tuple(new if c == old else c for c in self.changes)
        clash = any(a.end > b.start for a, b in pairwise(changes))
        return None if clash else Edit(self.original, changes)

    def then(self, later: Iterable[Change]) -> "Edit":
        """Applies disjoint changes to `text`. The result is still a patch on the original."""
        later = sorted(later)
        earlier = list(zip(self.changes, self.new_spans, strict=True))
        changes: list[Change] = []
        shift = 0
        for region in touching([*self.new_spans, *(change.span for change in later)]):
            merged = [c for c, new in earlier if region.start <= new.start <= region.end]
            added = [c for c in later if region.start <= c.start <= region.end]
            start = region.start - shift
            shift += sum(change.growth for change in merged)
            whole = Change(start, region.end - shift, _patched(self.text, region, added))
            changes.extend(_split(self.original, whole) if added else merged)
        return Edit(self.original, tuple(changes))

    def filled(self, spans: Sequence[Span], fills: Sequence[str]) -> "Edit":
        """Puts an editor's words in place of spans of `text`."""
        pairs = zip(spans, fills, strict=True)
        return self.then(Change.fitted(self.text, span, fill) for span, fill in pairs)


def _patched(text: str, region: Span, changes: Iterable[Change]) -> str:
    parts, position = [], region.start
    for change in changes:
        parts += [text[position : change.start], change.new]
        position = change.end
    return "".join([*parts, text[position : region.end]])


def _split(text: str, change: Change) -> Iterator[Change]:
    """Cuts a change at the words that it leaves as they were."""
    old, new = change.span.of(text), change.new
    old_words, new_words = word_spans(old), word_spans(new)
    blocks = Levenshtein.opcodes([w.of(old) for w in old_words], [w.of(new) for w in new_words])
    kept = [
        (old_words[block.a + k], new_words[block.b + k])
        for block in blocks.as_matching_blocks()
        for k in range(block.size)
    ]
    ends = (Span(len(old), len(old)), Span(len(new), len(new)))
    for (a, b), (next_a, next_b) in pairwise([(Span(0, 0), Span(0, 0)), *kept, ends]):
        removed, inserted = old[a.end : next_a.start], new[b.end : next_b.start]
        if removed == inserted:
            continue
        lead = _shared_space(removed, inserted)
        tail = _shared_space(removed[lead:][::-1], inserted[lead:][::-1])
        yield Change(
            change.start + a.end + lead,
            change.start + next_a.start - tail,
            inserted[lead : len(inserted) - tail],
        )


def _shared_space(a: str, b: str) -> int:
    shared = commonprefix([a, b])
    return len(shared) - len(shared.lstrip())
