"""Asking the editor about one sentence: a small gap, the whole of it, and a gap that has grown."""

import re
from collections.abc import Sequence

from mice_allennlp.editors import RewriteRequest
from mice_allennlp.searchers.proposers.draft import Draft, Option
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.rewrites import as_edit
from mice_allennlp.text.sentences import with_sentence
from mice_allennlp.text.words import Span, join_runs, word_spans

_MOST_CUES, _MOST_CHARACTERS = 3, 800
# Two cues share a small gap if no more characters than this lie between them.
_NEAR = 16
# A gap grows by a word before it, and by up to this many of its clause after it.
_GROWTH = 4
_CLAUSE_END = re.compile(r"[,;] |\W*$")
# Two words, a sentence's end, or a rating.
_SAYING = re.compile(r"(?s)[^\W\d]{2}\W.*[^\W\d]{2}|[.!?。！？]\W*$|\d/\d")
_ADDRESS = re.compile(r"\w@\w|\w\.\w+\.[a-z]{2,3}\b")


class Sentence:
    """The one at `span`. `ranked` are its editable words, the most important first."""

    def __init__(self, draft: Draft, span: Span, ranked: Sequence[Span]) -> None:
        self.draft, self.span, self.original, text = draft, span, span.of(draft.text), draft.text
        self.tries, self.cues = 0, [w for w in ranked if any(map(str.isalnum, w.of(text)))]
        words = {Span(w.start + span.start, w.end + span.start) for w in word_spans(self.original)}
        self._kept = join_runs(text, words.difference(ranked))
        self._avoided: list[str] = []
        self._tried: set[Span | None] = set()

    def gaps(self) -> list[Span | None]:
        """
        What to have written anew, in turn; `None` is the whole sentence. A small gap goes first
        only in a short text, and if the sentence, without it, no longer speaks for the old label.
        """
        problem, text = self.draft.problem, self.draft.text
        if not self.cues or len(problem.scorer.example.inputs) > 1:
            return [None]
        if problem.changes_subject:
            return [None, None, self._to_clause_end(self.cues[:_MOST_CUES])]
        first, *others = self.cues[:_MOST_CUES]
        near = [w for w in others[:1] if max(w.start - first.end, first.start - w.end) <= _NEAR]
        small = self._gap([first, *near])
        before = [w for w in sorted(self.cues) if w.end <= small.start][-1:]
        clause = Span(small.end, self._to_clause_end([small]).end)
        after = [w for w in sorted(self.cues) if w.within(clause)][:_GROWTH]
        grown = self._gap([small, *after, *before])
        rest = Edit(text, (Change(*small, "…"),)).before_and_after(self.span)[1]
        is_enough = problem.is_short and problem.panel and not any(problem.opposes([rest]))
        return [small, None, grown] if is_enough else [None, grown, None]

    def rewritten(
        self, gap: Span | None, toward: str | None, after: Edit | None = None
    ) -> Option | None:
        """One more try. With `after`, the editor reads what comes before, with its changes."""
        problem, text = self.draft.problem, self.draft.text
        problem.watch.check()
        self.tries += 1
        shown = with_sentence(after, self.span, Edit("")) if after else problem.unedited
        request = RewriteRequest(
            problem.example(shown),
            shown.moved(self.span),
            problem.original_label,
            toward,
            tuple(dict.fromkeys(word.of(text) for word in self.cues[:_MOST_CUES])),
            tuple(run.of(text) for run in self._kept),
            tuple(dict.fromkeys(filter(None, self._avoided))),
            self.tries > 2 or gap in self._tried,
            gap and shown.moved(gap),
            reads_all_before=after is not None,
            changes_subject=problem.changes_subject,
        )
        self._tried.add(gap)
        editor = problem.editors.of_sentences()
        written = as_edit(self.original, editor.rewrite(request))
        if toward and editor.names_label(written, toward):
            self._avoided.append(problem.label_words.get(toward, toward))
            return None
        changes = with_sentence(problem.unedited, self.span, written).changes
        barred = problem.constraints.protected
        changes = tuple(c for c in changes if not any(map(c.span.overlaps, barred)))
        if problem.allows(Edit(text, changes)):
            return Option(self.span, changes, self.span)
        refused = [c for c in changes if not problem.allows(Edit(text, (c,)))]
        self._avoided += [change.new.strip() for change in refused or changes]
        return None

    def _to_clause_end(self, words: Sequence[Span]) -> Span:
        gap = self._gap(words)
        end = _CLAUSE_END.search(self.draft.text, gap.end, self.span.end)
        rest = [w for w in sorted(self.cues) if w.within(Span(gap.end, end.start() if end else 0))]
        return self._gap([gap, *rest])

    def _gap(self, words: Sequence[Span]) -> Span:
        """The first word, and the others unless something protected lies between."""
        gap = words[0]
        for word in words[1:]:
            wider = Span(min(gap.start, word.start), max(gap.end, word.end))
            gap = gap if any(map(wider.overlaps, self._kept)) else wider
        return gap


def prose(draft: Draft) -> list[Sentence]:
    """In the text's order. Anything else, such as a signature's name, is left to single words."""

    def is_prose(text: str) -> bool:
        says_much = len(draft.sentences) == 1 or _SAYING.search(text)
        is_plain = len(text) <= _MOST_CHARACTERS and not _ADDRESS.search(text)
        return bool(any(map(str.isalnum, text)) and says_much and is_plain)

    found = sorted(draft.sentences.items())
    return [Sentence(draft, span, words) for span, words in found if is_prose(span.of(draft.text))]
