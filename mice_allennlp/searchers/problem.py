from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from mice_allennlp.classifiers import BudgetSpent, Scorer, Target
from mice_allennlp.concurrency.watch import Step, Watch
from mice_allennlp.editors import Editor
from mice_allennlp.judges.claims import FEW_LABELS
from mice_allennlp.judges.panel import Panel
from mice_allennlp.maskers import Masker
from mice_allennlp.searchers.constraints import Constraints
from mice_allennlp.tasks import Example
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.words import Span, word_spans
from mice_allennlp.trials.goal import Attempt, Goal

# A text of up to this many words is short: a call costs little more than for a part of it.
SHORT_TEXT = 40
_MOST_REFUSED = 8


class Editors(NamedTuple):
    """Each loads its editor, which may take long. There may be none that changes single words."""

    of_sentences: Callable[[], Any] = lambda: None
    of_words: Callable[[], Editor | None] = lambda: None


@dataclass(frozen=True)
class Problem:
    """
    One row and one contrast label: all that a searcher works on.

    It remembers every attempt, so a search may stop at any moment, as when the calls run out.
    """

    scorer: Scorer
    goal: Goal
    original_label: str
    rng: Random
    constraints: Constraints = Constraints()
    panel: Panel | None = None
    editors: Editors = Editors()
    proposers: Sequence[Callable[[Any], None]] = ()  # for the default searcher
    label_words: Mapping[str, str] = field(default_factory=dict)
    attempts: dict[str, Attempt] = field(default_factory=dict)
    offensive: dict[str, Edit] = field(default_factory=dict)  # the edits refused for that

    @property
    def contrast_label(self) -> str:
        return self.goal.label

    @property
    def watch(self) -> Watch:
        return self.scorer.watch

    @property
    def has_probabilities(self) -> bool:
        return self.scorer.classifier.has_probabilities

    @cached_property
    def is_short(self) -> bool:
        return len(word_spans(self.unedited.text)) <= SHORT_TEXT

    @property
    def is_quick(self) -> bool:
        """A long text is dear for a neural model, and hides a small change from a bare label."""
        has_gradients = self.scorer.classifier.has_gradients
        return self.has_probabilities and not (has_gradients or self.is_short)

    @property
    def scores_whole(self) -> bool:
        """Whether a candidate is scored in the whole text, and not in an excerpt."""
        return self.is_short or self.is_quick

    @property
    def changes_subject(self) -> bool:
        """
        Among many labels, another one is another subject. One new word then makes nonsense of the
        others, as in "the cooking time of this song", and the judge of reading does not see it.
        """
        return len(self.scorer.example.labels) > FEW_LABELS and not self.goal.keeps_meaning

    @property
    def judges_reading(self) -> bool:
        return bool(self.panel and self.panel.asks("reads"))

    @property
    def unedited(self) -> Edit:
        return Edit(self.scorer.example.text)

    def example(self, edit: Edit) -> Example:
        return self.scorer.example.with_text(edit.text)

    def editable(self, edit: Edit) -> list[Span]:
        """The words of `edit.text` that may be masked."""
        barred = [edit.moved(span) for span in self.constraints.protected]
        return [word for word in word_spans(edit.text) if not any(map(word.overlaps, barred))]

    def ranked(self, masker: Masker, edit: Edit, target: Target) -> list[Span]:
        words = self.editable(edit)
        return masker.rank(self.scorer, edit.text, words, target, self.rng) if words else []

    def allows(self, edit: Edit) -> bool:
        """By all that needs no model. The judges are asked about harm only of the best edits."""
        if self.constraints.offends(edit, self.scorer.example):
            self.offensive[edit.text] = edit
        return edit.text not in self.offensive and self.constraints.allow(edit, self.scorer.example)

    def harms(self, edit: Edit) -> bool:
        """Whether it adds a threat or an attack that is not allowed. If so, it is no attempt."""
        if self.constraints.allow_offensive or not (panel := self.panel):
            return False
        if all(each.passes for each in panel.ask("harmless", [*panel.changed(edit).values()])):
            return False
        self.offensive[edit.text] = edit
        self.attempts.pop(edit.text, None)
        return True

    def needs_an_offensive_edit(self) -> bool:
        """Whether one of the last edits that were refused as offensive would flip the label."""
        count = int(max(0, min(_MOST_REFUSED, self.scorer.calls_left)))
        return any(each.flips for each in self.assessed([*self.offensive.values()][::-1][:count]))

    def attempt(self, edits: Iterable[Edit]) -> list[Attempt]:
        """Scores the allowed edits. If the calls run out, it scores what it can, and raises."""
        wanted = {edit.text: edit for edit in edits if self.allows(edit)}
        before = self._best()
        try:
            self.scorer.log_probs(list(wanted))
        finally:
            scored = filter(self.scorer.knows, wanted)
            self.attempts.update({text: self._assessed(wanted[text]) for text in scored})
        while (best := self._best()) and best != before:
            if not self.harms(best.edit):
                self.report(best.edit)
                break
        return [self.attempts[text] for text in wanted if text in self.attempts]

    def if_flips(self, edit: Edit) -> Attempt | None:
        """The attempt, if the edit is allowed and flips."""
        return next((attempt for attempt in self.attempt([edit]) if attempt.flips), None)

    def confirmed(self, edit: Edit) -> Attempt:
        """What the user's own model says of this one text, alone."""
        self.scorer.confirmed(edit.text)
        attempt = self._assessed(edit)
        if edit.changes:
            self.attempts[edit.text] = attempt
        return attempt

    def assessed(self, edits: Iterable[Edit]) -> list[Attempt]:
        """Scored together, and not remembered as attempts."""
        edits = [edit if edit.text.strip() else Edit(".") for edit in edits]  # Models fail on "".
        self.scorer.log_probs([edit.text for edit in edits])
        return list(map(self._assessed, edits))

    def margins(self, texts: Sequence[str]) -> list[float]:
        """Of texts that are no attempts, such as excerpts."""
        found = [each.margin for each in self.assessed(map(Edit, texts))]
        if self.has_probabilities or not (self.panel and self.goal.verdict == "meaningful"):
            return found
        # A bare label cannot tell nearer from farther, so the judges do.
        return (np.sign(found) + self.panel.leanings(texts)).tolist()

    def report(self, edit: Edit) -> None:
        """Shows it to whoever watches the search."""
        attempt = self._assessed(edit)
        self.watch.report(Step(edit, self.goal.label, attempt.probability, attempt.flips))

    def verdict(self, edit: Edit) -> str | None:
        """What the judges call an edit that has been scored."""
        if self.panel is None:
            return None
        self.watch.check()
        return self.panel.verdict(edit, lambda rest: self._flips(edit) and not self._flips(rest))

    def opposes(self, sentences: Sequence[str]) -> list[bool]:
        """Whether the judges find that each speaks for the original label."""
        return self.panel.opposes(sentences) if self.panel else [False] * len(sentences)

    def has_judged(self, edit: Edit) -> bool:
        """Whether its verdict would cost little."""
        panel = self.panel
        return not panel or all(map(panel.has_judged, panel.changed(edit).values()))

    def quality(self, sentence: Edit) -> float:
        """From 0 to 1: how sure the judges are that a changed sentence is as wanted."""
        if not (panel := self.panel):
            return 1.0
        (reads,), (meaning,) = (panel.ask(each, [sentence]) for each in ("reads", "meaning"))
        if self.goal.keeps_meaning and panel.asks("meaning"):
            return reads.score * (1 - meaning.score)
        # One that leaves a cue behind, and so contradicts itself, leans only weakly to its label.
        return reads.score * meaning.score * expit(panel.leanings([sentence.text])[0] / 4)

    def shortfall(self, edit: Edit) -> int:
        """0 if the edit has the verdict that is wanted, or none is; and more for a worse one."""
        if not (self.goal.verdict and edit.changes):
            return 0
        # An edit that a judge would not read has no verdict, and is the last to choose.
        return self.goal.shortfall(self.verdict(edit) or "garbled")

    def flips(self) -> list[Attempt]:
        """The attempts that flipped, the smallest first."""
        return sorted((each for each in self.attempts.values() if each.flips), key=_rank)

    def closest(self, count: int) -> list[Attempt]:
        return sorted(self.attempts.values(), key=lambda attempt: -attempt.probability)[:count]

    def avoiding(self, edit: Edit) -> "Problem":
        """The same problem, to be solved with none of the changes of `edit`."""
        fewer = replace(self.constraints, taken=self.constraints.taken.union(edit.changes))
        left = {t: a for t, a in self.attempts.items() if fewer.taken.isdisjoint(a.edit.changes)}
        return replace(self, constraints=fewer, attempts=left)

    def _best(self) -> Attempt | None:
        return min(self.attempts.values(), key=_rank, default=None)

    def _flips(self, edit: Edit) -> bool:
        try:
            return self._assessed(edit).flips
        except BudgetSpent:  # Then no change has been shown to be needless.
            return False

    def _assessed(self, edit: Edit) -> Attempt:
        (log_probs,) = self.scorer.log_probs([edit.text])
        scores = dict(zip(self.scorer.example.labels, log_probs.tolist(), strict=True))
        return self.goal.assess(edit, scores, self.scorer.gives(edit.text, self.goal.label))


def _rank(attempt: Attempt) -> tuple[float, float]:
    """Flips come first, the smallest before the others; and then the closest."""
    return attempt.edit.size if attempt.flips else np.inf, -attempt.margin
