from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np

from mice_allennlp.classifiers import BudgetSpent, Scorer, Target
from mice_allennlp.classifiers.scorer import Precision
from mice_allennlp.editors import Editor
from mice_allennlp.judges.panel import Panel
from mice_allennlp.maskers import Masker
from mice_allennlp.searchers.goal import Attempt, Goal
from mice_allennlp.searchers.readability import Readability
from mice_allennlp.tasks import Example
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.offensive import offensive_words
from mice_allennlp.text.protection import Protection
from mice_allennlp.text.words import Span, word_spans

# In nats: five times the most that bfloat16 was seen to be off by.
_DOUBT = 0.5


@dataclass
class Problem:
    """
    One row and one contrast label: all that a searcher works on.

    It remembers every attempt, so a search may stop at any moment, as when the calls run out.
    """

    scorer: Scorer
    original_label: str
    contrast_label: str
    protected: Sequence[Span]
    rng: Random
    readability: Readability
    min_probability: float = 0.0
    taken: frozenset[Change] = frozenset()
    attempts: dict[str, Attempt] = field(default_factory=dict)
    goal: Goal = Goal("")
    panel: Panel | None = None
    extra_editors: Sequence[Editor] = ()  # They propose too, where the judges steer.
    allow_offensive: bool = False
    allows_gradients: bool = True
    alternatives: int | None = None  # In place of the searcher's own.
    avoided: Protection | None = None  # What it matches may not be written into the text.
    rewritten: set[str] = field(default_factory=set)  # The attempts made of whole sentences.

    def __post_init__(self) -> None:
        # Both are fields of release 1, and `replace` on either must still move the goal.
        self.goal = replace(
            self.goal, label=self.contrast_label, min_probability=self.min_probability
        )

    @property
    def unedited(self) -> Edit:
        return Edit(self.scorer.example.text)

    def example(self, edit: Edit) -> Example:
        return self.scorer.example.with_text(edit.text)

    def editable(self, edit: Edit) -> list[Span]:
        """The words of `edit.text` that may be masked."""
        barred = [edit.moved(span) for span in self.protected]
        return [word for word in word_spans(edit.text) if not any(map(word.overlaps, barred))]

    def ranked(self, masker: Masker, edit: Edit, target: Target) -> list[Span]:
        words = self.editable(edit)
        return masker.rank(self.scorer, edit.text, words, target, self.rng) if words else []

    def allows(self, edit: Edit) -> bool:
        return (
            bool(edit.changes and edit.text.strip())
            and self.taken.isdisjoint(edit.changes)
            and not any(c.span.overlaps(span) for c in edit.changes for span in self.protected)
            and not self._offends(edit)
            and not self._writes_avoided(edit)
        )

    def _writes_avoided(self, edit: Edit) -> bool:
        found = self.avoided.spans_in(edit.text) if self.avoided else []
        return any(span.overlaps(new) for span in found for new in edit.new_spans)

    def _offends(self, edit: Edit) -> bool:
        added = {word for change in edit.changes for word in offensive_words(change.new)}
        if self.allow_offensive or not added:
            return False
        return not added <= offensive_words(" ".join(map(str, self.scorer.example.inputs.values())))

    def attempt(self, edits: Iterable[Edit], quantized: bool = False) -> list[Attempt]:
        """
        Scores the allowed edits; with a faster, `quantized` copy of the predictor if asked.
        If the calls run out, it scores what it can, and raises.
        """
        return self._attempt(edits, Precision.of(quantized))

    def _attempt(self, edits: Iterable[Edit], precision: Precision) -> list[Attempt]:
        wanted = {edit.text: edit for edit in edits if self.allows(edit)}
        new = [text for text in wanted if not self.scorer.knows_in(precision, text)]
        too_many = new[int(max(0, min(self.scorer.calls_left, len(new)))) :]
        texts = [text for text in wanted if text not in too_many]
        for text, log_probs in zip(texts, self.scorer.log_probs_in(precision, texts), strict=True):
            self.attempts[text] = self._assessed(wanted[text], log_probs)
        if too_many:
            self.scorer.ran_out = True
            raise BudgetSpent
        return [self.attempts[text] for text in texts]

    def screened(self, edit: Edit) -> list[Attempt]:
        """The attempt, if the edit is allowed. A flip that is in doubt is scored again, exactly."""
        is_close = self.scorer.has_bfloat16
        attempts = self._attempt([edit], Precision.BFLOAT16 if is_close else Precision.INT8)
        in_doubt = any(0 < each.margin < (_DOUBT if is_close else np.inf) for each in attempts)
        return self.attempt([edit]) if in_doubt else attempts

    def if_flips(self, edit: Edit) -> Attempt | None:
        """
        The attempt, if the edit flips. A near miss in bfloat16 is scored again, exactly. Int8 would
        not do: near a flip, on a long text, it can be off by more than a nat.
        """
        (attempt,) = self._attempt([edit], Precision.BFLOAT16)
        if -_DOUBT < attempt.margin <= 0:
            (attempt,) = self.attempt([edit])
        return attempt if attempt.flips else None

    def excerpt(self, text: str) -> Attempt:
        """A part of the row, scored as a text of its own."""
        return self._assessed(Edit(text), self.scorer.log_probs([text], True)[0])

    def verdict(self, edit: Edit) -> str | None:
        """What the judges call an edit that has been scored."""
        if self.panel is None:
            return None
        return self.panel.verdict(edit, lambda rest: self._flips(edit) and not self._flips(rest))

    def _flips(self, edit: Edit) -> bool:
        try:
            return self._assessed(edit, self.scorer.log_probs([edit.text])[0]).flips
        except BudgetSpent:  # Then no change has been shown to be needless.
            return False

    def margins(self, texts: Sequence[str]) -> list[float]:
        """Quantized margins of texts that are no edits of the row's, such as excerpts."""
        scores = zip(texts, self.scorer.log_probs(texts, True), strict=True)
        found = [self._assessed(Edit(text), log_probs).margin for text, log_probs in scores]
        if self.has_probabilities or not (self.panel and self.goal.verdict == "meaningful"):
            return found
        # A bare label cannot tell nearer from farther, so the judges do.
        return (np.sign(found) + self.panel.leanings(texts)).tolist()

    @property
    def has_probabilities(self) -> bool:
        return self.scorer.classifier.has_probabilities

    def is_progress(self, attempt: Attempt, before: Attempt) -> bool:
        """A bare label shows no change before the last, so any change counts."""
        return attempt.margin > before.margin or not self.has_probabilities

    def confirmed(self, edit: Edit) -> Attempt:
        """What the predictor says of this one text, alone."""
        attempt = self._assessed(edit, self.scorer.confirmed(edit.text))
        if edit.changes:
            self.attempts[edit.text] = attempt
        return attempt

    def flips(self) -> list[Attempt]:
        """The attempts that flipped, the smallest first."""
        flipped = [attempt for attempt in self.attempts.values() if attempt.flips]
        return sorted(flipped, key=lambda attempt: (attempt.edit.size, -attempt.margin))

    def closest(self, count: int) -> list[Attempt]:
        return sorted(self.attempts.values(), key=lambda attempt: -attempt.probability)[:count]

    def avoiding(self, edit: Edit) -> "Problem":
        """The same problem, to be solved with none of the changes of `edit`."""
        other = replace(self, taken=self.taken.union(edit.changes), attempts={})
        other.attempts = {t: a for t, a in self.attempts.items() if other.allows(a.edit)}
        return other

    def _assessed(self, edit: Edit, log_probs: np.ndarray) -> Attempt:
        scores = dict(zip(self.scorer.example.labels, log_probs.tolist(), strict=True))
        return self.goal.assess(edit, scores, self.scorer.gives(edit.text, self.goal.label))
