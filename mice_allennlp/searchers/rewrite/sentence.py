"""Asking the editor about one sentence, and telling it what was wrong with its last try."""

from collections.abc import Sequence
from typing import NamedTuple

from mice_allennlp.editors import Editor, RewriteRequest
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.rewrites import as_edit
from mice_allennlp.text.sentences import clause_spans, with_sentence
from mice_allennlp.text.words import Span, join_runs, word_spans

_MOST_CUES = 3


class Rewrite(NamedTuple):
    span: Span  # the sentence's, in the original
    sentence: Edit
    quality: float  # from 0 to 1: how sure the judges are
    is_good: bool  # whether they find no fault
    speaks_as_wanted: bool = True


class Sentence:
    """The one at `span`. `ranked` are its editable words, the most important first."""

    def __init__(self, problem: Problem, editor: Editor, span: Span, ranked: Sequence[Span]):
        self.problem, self.editor, self.span, self.tries = problem, editor, span, 0
        text = problem.unedited.text
        self.original, self._cues = span.of(text), _words(text, ranked)[:_MOST_CUES]
        words = {Span(w.start + span.start, w.end + span.start) for w in word_spans(self.original)}
        self._kept = [run.of(text) for run in join_runs(text, words.difference(ranked))]
        self._draft, self._moved_nothing = Edit(self.original), False
        self._avoided: list[str] = []

    def rewritten(self, edit: Edit) -> Rewrite | None:
        """One more try, among the other sentences as `edit` has them."""
        self.problem.watch.check()
        self.tries += 1
        written = self._written(with_sentence(edit, self.span, self._draft))
        sentence = self._without_barred(as_edit(self.original, written))
        if sentence.text in (self.original, self._draft.text):
            self.start_again(moved_nothing=True)
            return None
        if not self.problem.allows(with_sentence(self.problem.unedited, self.span, sentence)):
            self.start_again(avoiding=self._disallowed(sentence))
            return None
        return self._judged(sentence)

    def start_again(self, avoiding: Sequence[str] = (), moved_nothing: bool = False) -> None:
        self._draft, self._moved_nothing = Edit(self.original), moved_nothing
        self._avoided += [word for word in avoiding if word not in self._avoided]

    def _written(self, edit: Edit) -> str:
        problem, start = self.problem, edit.moved(Span(0, self.span.start)).end
        request = RewriteRequest(
            problem.example(edit),
            Span(start, start + len(self._draft.text)),
            problem.original_label,
            None if problem.goal.find == "brittle" else problem.contrast_label,
            tuple(self._opposing(self._draft) if self._draft.changes else self._cues),
            tuple(self._kept),
            tuple(self._avoided),
            self.tries > 1,
            self._moved_nothing,
        )
        return self.editor.rewrite(request)

    def _without_barred(self, sentence: Edit) -> Edit:
        start, protected = self.span.start, self.problem.constraints.protected
        barred = [Span(each.start - start, each.end - start) for each in protected]
        return sentence.without(c for c in sentence.changes if any(map(c.span.overlaps, barred)))

    def _disallowed(self, sentence: Edit) -> list[str]:
        def alone(change: Change) -> Edit:
            return with_sentence(self.problem.unedited, self.span, Edit(self.original, (change,)))

        refused = [c for c in sentence.changes if not self.problem.allows(alone(c))]
        return [change.new.strip() for change in refused or sentence.changes if change.new.strip()]

    def _judged(self, sentence: Edit) -> Rewrite:
        if (panel := self.problem.panel) is None:
            return Rewrite(self.span, sentence, 1.0, True)
        (reads,), (meaning,) = (panel.ask(each, [sentence]) for each in ("reads", "meaning"))
        is_brittle = self.problem.goal.find == "brittle" and panel.asks("meaning")
        speaks_as_wanted = meaning.passes != is_brittle
        quality = reads.score * (1 - meaning.score if is_brittle else meaning.score)
        if not (reads.passes and speaks_as_wanted):
            self.start_again(moved_nothing=not speaks_as_wanted)
        elif not is_brittle and self._opposing(sentence):
            self._draft, quality = sentence, quality / 2  # The next try goes on from here.
        else:
            return Rewrite(self.span, sentence, quality, True)
        return Rewrite(self.span, sentence, quality, False, speaks_as_wanted)

    def _opposing(self, sentence: Edit) -> list[str]:
        """Its clauses that still speak for the old label. In a pair, one clause can decide."""
        panel = self.problem.panel
        if panel is None or len(panel.aim.example.inputs) > 1:
            return []
        clauses = [span.of(sentence.text) for span in clause_spans(sentence.text)]
        clauses = [clause for clause in clauses if len(word_spans(clause)) > 1]
        return [c for c, opposes in zip(clauses, panel.opposes(clauses), strict=True) if opposes]


def _words(text: str, spans: Sequence[Span]) -> list[str]:
    found = (span.of(text) for span in spans)
    return list(dict.fromkeys(word for word in found if any(map(str.isalnum, word))))
