"""The judges' scores for an edit, and the verdict that follows from them."""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import NamedTuple

from mice_allennlp.judges.judge import Aim, Judge
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text.edits import Edit
from mice_allennlp.text.sentences import changed_spans, short_sentences, within
from mice_allennlp.text.words import Span


class Opinion(NamedTuple):
    """The judges of one question on one sentence."""

    scores: dict[str, float]
    passes: bool

    @property
    def score(self) -> float:
        return prod(self.scores.values())


class Panel:
    """The judges of one row and one contrast label. Each judges a sentence once."""

    def __init__(self, judges: Mapping[str, Judge], aim: Aim) -> None:
        self.judges, self.aim = judges, aim
        self.sentences = short_sentences(aim.example.text)
        self._scores: dict[tuple[str, str, str], float] = {}

    def asks(self, question: str) -> bool:
        return any(judge.question == question for judge in self.judges.values())

    @property
    def gives_verdicts(self) -> bool:
        return self.asks("reads") or self.asks("meaning")

    def has_judged(self, sentence: Edit) -> bool:
        asked = (name for name, judge in self.judges.items() if judge.question != "harmless")
        return any((name, sentence.original, sentence.text) in self._scores for name in asked)

    def ask(self, question: str, sentences: Sequence[Edit]) -> list[Opinion]:
        judges = {name: each for name, each in self.judges.items() if each.question == question}
        for name, judge in judges.items():
            keyed = {(name, each.original, each.text): each for each in sentences}
            if question == "reads":  # A sentence that is gone has no fault.
                self._scores |= {key: 1.0 for key, x in keyed.items() if not x.text.strip()}
            new = [key for key in keyed if key not in self._scores]
            scores = judge.score([keyed[key] for key in new], self.aim) if new else []
            if len(scores) != len(new) or not all(0 <= score <= 1 for score in scores):
                raise MiceError(f'the judge "{name}" must give each sentence a score from 0 to 1.')
            self._scores.update(zip(new, map(float, scores), strict=True))
        found = [
            {n: self._scores[n, each.original, each.text] for n in judges} for each in sentences
        ]
        return [Opinion(s, all(s[n] >= judges[n].threshold for n in judges)) for s in found]

    def opposes(self, sentences: Sequence[str]) -> list[bool]:
        answers = [judge.opposes(sentences, self.aim) for judge in self.judges.values()]
        return [any(each) for each in zip(*answers, strict=True)]

    def leanings(self, texts: Sequence[str]) -> list[float]:
        answers = [judge.leanings(texts, self.aim) for judge in self.judges.values()]
        return [sum(each) for each in zip(*answers, strict=True)]

    def changed(self, edit: Edit) -> dict[Span, Edit]:
        """Each changed sentence, as an edit of its own."""
        return {span: within(edit, span) for span in changed_spans(edit, self.sentences)}

    def verdict(self, edit: Edit, needs: Callable[[Edit], bool]) -> str | None:
        """`needs` tells whether the edit would lose its flip, were it cut down to the one given."""
        sentences = self.changed(edit)
        if not (sentences and self.gives_verdicts):
            return None
        read = zip(sentences.values(), self.ask("reads", list(sentences.values())), strict=True)
        if failed := [sentence for sentence, opinion in read if not opinion.passes]:
            return "garbled" if any(self.can_tell(each, "reads") for each in failed) else None
        if not self.asks("meaning"):
            return "readable"
        opinions = zip(sentences, self.ask("meaning", list(sentences.values())), strict=True)
        unsure = [span for span, sentence in sentences.items() if not self.can_tell(sentence)]
        idle = [span for span, opinion in opinions if not opinion.passes and span not in unsure]

        def rests_on(spans: list[Span]) -> bool:
            rest = edit.without(c for c in edit.changes if any(c.span.within(s) for s in spans))
            return not rest.changes or needs(rest)

        if idle and rests_on(idle):
            return "brittle"
        return "readable" if unsure and rests_on([*idle, *unsure]) else "meaningful"

    def reading(self, edit: Edit) -> float:
        """From 0 to 1, for all its sentences together."""
        return prod(each.score for each in self.ask("reads", [*self.changed(edit).values()]))

    def can_tell(self, sentence: Edit, question: str = "meaning") -> bool:
        return all(
            judge.can_tell([sentence], self.aim)[0]
            for judge in self.judges.values()
            if judge.question == question
        )

    def judgements(self, edit: Edit) -> list[dict[str, float]]:
        """For each change, each judge's score of its sentence."""
        if not self.gives_verdicts:
            return []
        sentences = self.changed(edit)
        reads, meaning = (self.ask(q, list(sentences.values())) for q in ("reads", "meaning"))
        scores = {
            s: {**a.scores, **b.scores} for s, a, b in zip(sentences, reads, meaning, strict=True)
        }
        return [next(scores[s] for s in scores if c.span.within(s)) for c in edit.changes]
