"""Asking the editor about one sentence, and telling it what was wrong with its last try."""

from collections.abc import Sequence
from typing import NamedTuple

from scipy.special import expit

from mice_allennlp.editors import Editor, RewriteRequest
from mice_allennlp.judges.panel import Panel
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.rewrites import as_edit
from mice_allennlp.text.sentences import with_sentence
from mice_allennlp.text.words import Span, join_runs, word_spans

_MOST_CUES = 3


class Rewrite(NamedTuple):
    span: Span  # the sentence's, in the original
    sentence: Edit
    quality: float = 1.0
    reads_well: bool = True
    speaks_as_wanted: bool = True
    is_clear: bool = True  # whether it does so beyond doubt

    @property
    def is_good(self) -> bool:
        return self.reads_well and self.is_clear


class Sentence:
    """The one at `span`. `ranked` are its editable words, the most important first."""

    def __init__(self, problem: Problem, editor: Editor, span: Span, ranked: Sequence[Span]):
        self.problem, self.editor, self.span, self.tries = problem, editor, span, 0
        text = problem.unedited.text
        self.original, self._cues = span.of(text), _words(text, ranked)[:_MOST_CUES]
        words = {Span(w.start + span.start, w.end + span.start) for w in word_spans(self.original)}
        self._kept = [run.of(text) for run in join_runs(text, words.difference(ranked))]
        self._avoided: list[str] = []
        self.has_turned = False  # whether its last rewrite clearly did as wanted

    def rewritten(self) -> Rewrite | None:
        """One more try. Its neighbours are shown unedited, since a rewritten one gets copied."""
        self.problem.watch.check()
        self.tries += 1
        sentence = self._without_barred(as_edit(self.original, self._written()))
        if not sentence.changes:
            return None
        if not self._is_allowed(sentence.changes):
            refused = [c for c in sentence.changes if not self._is_allowed([c])]
            self._avoided += [change.new.strip() for change in refused or sentence.changes]
            return None
        rewrite = self._judged(sentence)
        self.has_turned = rewrite.is_clear
        return rewrite

    def _written(self) -> str:
        problem = self.problem
        request = RewriteRequest(
            problem.scorer.example,
            self.span,
            problem.original_label,
            None if problem.goal.find == "brittle" else problem.contrast_label,
            tuple(self._cues),
            tuple(self._kept),
            tuple(dict.fromkeys(filter(None, self._avoided))),
            self.tries > 1,
        )
        return self.editor.rewrite(request)

    def _without_barred(self, sentence: Edit) -> Edit:
        start, protected = self.span.start, self.problem.constraints.protected
        barred = [Span(each.start - start, each.end - start) for each in protected]
        return sentence.without(c for c in sentence.changes if any(map(c.span.overlaps, barred)))

    def _is_allowed(self, changes: Sequence[Change]) -> bool:
        sentence = Edit(self.original, tuple(changes))
        return self.problem.allows(with_sentence(self.problem.unedited, self.span, sentence))

    def _judged(self, sentence: Edit) -> Rewrite:
        if (panel := self.problem.panel) is None:
            return Rewrite(self.span, sentence)
        (reads,), (meaning,) = (panel.ask(each, [sentence]) for each in ("reads", "meaning"))
        find = self.problem.goal.find
        as_wanted = meaning.passes != (find == "brittle" and panel.asks("meaning"))
        is_clear = as_wanted and panel.can_tell(sentence)
        return Rewrite(
            self.span, sentence, quality(panel, sentence, find), reads.passes, as_wanted, is_clear
        )


def quality(panel: Panel, sentence: Edit, find: str) -> float:
    """From 0 to 1: how sure the judges are that a rewrite is as wanted."""
    (reads,), (meaning,) = (panel.ask(each, [sentence]) for each in ("reads", "meaning"))
    if find == "brittle" and panel.asks("meaning"):
        return reads.score * (1 - meaning.score)
    # One that leaves a cue behind, and so contradicts itself, leans only weakly to its label.
    return reads.score * meaning.score * expit(panel.leanings([sentence.text])[0] / 2)


def _words(text: str, spans: Sequence[Span]) -> list[str]:
    found = (span.of(text) for span in spans)
    return list(dict.fromkeys(word for word in found if any(map(str.isalnum, word))))
