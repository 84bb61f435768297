"""What an edit may not do."""

from collections.abc import Sequence
from dataclasses import dataclass

from mice_allennlp.tasks import Example
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.offensive import offensive_words
from mice_allennlp.text.protection import Protection
from mice_allennlp.text.words import Span


@dataclass(frozen=True)
class Constraints:
    protected: Sequence[Span] = ()  # They may not change.
    avoided: Protection | None = None  # What it matches may not be written into the text.
    allow_offensive: bool = False  # Otherwise, only such words as the row has may be written.
    taken: frozenset[Change] = frozenset()  # Another edit has made them.

    def allow(self, edit: Edit, example: Example) -> bool:
        return (
            bool(edit.changes and edit.text.strip())
            and self.taken.isdisjoint(edit.changes)
            and not any(c.span.overlaps(span) for c in edit.changes for span in self.protected)
            and not self.offends(edit, example)
            and not self._writes_avoided(edit)
        )

    def _writes_avoided(self, edit: Edit) -> bool:
        found = self.avoided.spans_in(edit.text) if self.avoided else []
        return any(span.overlaps(new) for span in found for new in edit.new_spans)

    def offends(self, edit: Edit, example: Example) -> bool:
        added = {word for change in edit.changes for word in offensive_words(change.new)}
        if self.allow_offensive or not added:
            return False
        return not added <= offensive_words(" ".join(map(str, example.inputs.values())))
