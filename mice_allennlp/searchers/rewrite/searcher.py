import re
from bisect import bisect_right
from collections import defaultdict
from typing import Any

from mice_allennlp.classifiers import BudgetSpent
from mice_allennlp.editors import Editor
from mice_allennlp.maskers import Masker
from mice_allennlp.searchers.greedy import GreedySearcher
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.searchers.rewrite.sentence import Rewrite, Sentence
from mice_allennlp.searchers.rewrite.undoing import fewest_sentences, without_restyling
from mice_allennlp.searchers.searcher import Searcher, Solution, require_at_least
from mice_allennlp.text.sentences import short_sentences, with_sentence, within
from mice_allennlp.text.words import word_spans
from mice_allennlp.trials.goal import Attempt

# Each try makes a sentence wait as if it mattered this many times less.
_PATIENCE = 3
# Once doubted rewrites would flip the label, the search ends within this many tries.
_SPARE_TRIES = 3
# The most sentences that the predictor scores alone, and the most of those that the judge reads.
_SCORED, _JUDGED = 24, 10
# What a request costs beyond its sentence's own words.
_OVERHEAD_WORDS = 10
_MOST_CHARACTERS = 800
# Two words, a sentence's end, or a rating.
_SAYING = re.compile(r"(?s)[^\W\d]{2}\W.*[^\W\d]{2}|[.!?。！？]\W*$|\d/\d")
_ADDRESS = re.compile(r"\w@\w|://|\w\.\w+\.[a-z]{2,3}\b")
# A rewrite moves the predictor if its sentence, alone, gains this many nats; or if the whole text
# gains this share of what it lacked at the start.
_NATS, _SHARE = 1.0, 0.03


@Searcher.register("rewrite")
class RewriteSearcher(GreedySearcher):
    """
    The default search. Registered as `rewrite`.

    The editor rewrites the sentences that the predictor rests on, one at a time, until the label
    flips. The fewest that flip it are kept, and what merely restyles them is undone. Where that
    finds no flip, and for `find: any`, the fallback editor changes single words, as in `greedy`.

    # Parameters

    rewrites : the most that the editor is asked for in a row. `find: complete` has no such limit.
    tries : the most for one sentence.
    """

    def __init__(self, rewrites: int = 12, tries: int = 2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require_at_least(1, rewrites=rewrites, tries=tries)
        self.rewrites, self.tries, self._words = rewrites, tries, GreedySearcher(**kwargs)

    def solve(
        self, problem: Problem, masker: Masker, editor: Any, alternatives: int | None = None
    ) -> list[Solution]:
        if not editor.rewrites:
            return self._words.solve(problem, masker, editor, alternatives)
        find, fallback = problem.goal.find, problem.fallback_editor
        has_aim = find == "brittle" or editor.knows(problem.scorer.example, problem.contrast_label)
        if (has_aim and find != "any") or find == "complete" or not fallback:
            solutions = super().solve(problem, masker, editor, alternatives)
            if solutions[0].attempt.flips or find == "complete" or not fallback:
                return solutions
        return self._words.solve(problem, masker, fallback(), alternatives)

    def search(self, problem: Problem, masker: Masker, editor: Editor) -> None:
        search = _Search(problem, masker, editor, self.tries)
        if problem.goal.find == "complete":
            return search.complete()
        search.until_it_flips(self.rewrites)
        # Rewrites that came part of the way are worth more than any single words in their place.
        is_partial = search.current.edit.changes and not search.current.flips
        if is_partial and problem.has_probabilities and problem.fallback_editor:
            self.go_on(problem, masker, problem.fallback_editor(), search.current)

    def reduced(self, problem: Problem, flip: Attempt) -> Solution:
        try:
            if problem.goal.find != "complete":
                flip = fewest_sentences(problem, flip)
            flip = without_restyling(problem, flip)
        except BudgetSpent:
            return Solution(flip, False)
        return Solution(flip, problem.goal.find != "complete" or None)


def _is_prose(sentence: str, is_alone: bool) -> bool:
    """Anything else, such as a signature's name, is left to the changes of single words."""
    has_words = any(map(str.isalnum, sentence)) and (is_alone or bool(_SAYING.search(sentence)))
    return has_words and len(sentence) <= _MOST_CHARACTERS and not _ADDRESS.search(sentence)


class _Search:
    def __init__(self, problem: Problem, masker: Masker, editor: Editor, tries: int) -> None:
        self.problem, self.tries, text = problem, tries, problem.unedited.text
        self.start = self.current = problem.confirmed(problem.unedited)
        ranked = problem.ranked(masker, self.start.edit, problem.goal.target(self.start))
        spans = short_sentences(text)
        starts, places = [span.start for span in spans], defaultdict(list)
        for place, word in enumerate(ranked):
            places[spans[bisect_right(starts, word.start) - 1]].append(place)
        self.importance = {
            Sentence(problem, editor, span, [ranked[i] for i in each]): sum(
                1 / (i + 3) for i in each
            )
            for span, each in sorted(places.items())
            if _is_prose(span.of(text), len(spans) == 1)
        }

    def until_it_flips(self, rewrites: int) -> None:
        """A rewrite that the judges doubt waits while a few more tries look for a good one."""
        weights, doubted, spare = self._weights(), [], _SPARE_TRIES
        for _ in range(rewrites):
            if self.current.flips or not (weights and spare):
                break
            sentence = max(weights, key=lambda each: weights[each] / _PATIENCE**each.tries)
            rewrite = sentence.rewritten()
            is_kept = rewrite and rewrite.is_good and self._adds(rewrite)
            if is_kept or not self._deserves_a_try(sentence):
                del weights[sentence]
            doubted += [rewrite] if rewrite and not rewrite.is_good else []
            if not self.current.flips and self._would_flip(doubted):
                spare -= 1
        for rewrite in sorted(doubted, key=lambda each: -each.quality):
            if not (self.current.flips or within(self.current.edit, rewrite.span).changes):
                self._adds(rewrite)

    def complete(self) -> None:
        edit = self.problem.unedited
        for sentence in self._for_the_old_label():
            found: list[Rewrite] = []
            while self._deserves_a_try(sentence) and not any(each.is_good for each in found):
                rewrite = sentence.rewritten()
                found += [rewrite] if rewrite and rewrite.speaks_as_wanted else []
            if best := max(found, key=lambda each: (each.is_good, each.quality), default=None):
                edit = with_sentence(edit, best.span, best.sentence)
                self.problem.report(edit)
        self.problem.attempt([edit])

    def _deserves_a_try(self, sentence: Sentence) -> bool:
        """Asked again about a sentence that it did turn round, the editor writes much the same."""
        is_alone = len(self.importance) == 1
        return sentence.tries < self.tries and (is_alone or not sentence.has_turned)

    def _would_flip(self, doubted: list[Rewrite]) -> bool:
        """With those that speak as wanted. It makes no attempt, which could be returned."""
        edit = current = self.current.edit
        for each in sorted(doubted, key=lambda each: each.quality):
            if each.speaks_as_wanted and not within(current, each.span).changes:
                edit = with_sentence(edit, each.span, each.sentence)
        return edit != current and self.problem.margins([edit.text])[0] > 0

    def _weights(self) -> dict[Sentence, float]:
        """A short sentence that plainly speaks for the old label is the likeliest to turn round."""
        problem, panel = self.problem, self.problem.panel
        chosen = sorted(self.importance, key=lambda each: -self.importance[each])[:_SCORED]
        if problem.goal.find == "brittle" or len(chosen) == 1:
            return {each: self.importance[each] for each in chosen}
        margins = problem.margins([each.original for each in chosen])
        surest = max(map(abs, margins), default=0) or 1
        weights = {
            each: self.importance[each] ** 0.5
            * max(-margin / surest, 1 / _PATIENCE**2)
            / (len(word_spans(each.original)) + _OVERHEAD_WORDS)
            for each, margin in zip(chosen, margins, strict=True)
        }
        chosen = sorted(weights, key=lambda each: -weights[each])[:_JUDGED]
        leanings = (
            panel.leanings([each.original for each in chosen]) if panel else [0.0] * len(chosen)
        )
        return {
            each: weights[each] * max(1 / _PATIENCE, -x)
            for each, x in zip(chosen, leanings, strict=True)
        }

    def _for_the_old_label(self) -> list[Sentence]:
        """By the judge of meaning; or else, or where it is unsure, by the predictor."""
        texts, panel = [each.original for each in self.importance], self.problem.panel
        if len(self.problem.scorer.example.inputs) > 1:  # There one sentence can decide alone.
            return sorted(self.importance, key=lambda each: -self.importance[each])[:1]
        opposed = panel.opposes(texts) if panel else [False] * len(texts)
        leanings = panel.leanings(texts) if panel else [0.0] * len(texts)
        is_alone = not any(opposed)
        found = zip(self.importance, opposed, leanings, self.problem.margins(texts), strict=True)
        return [
            sentence
            for sentence, opposes, leaning, margin in found
            if opposes or (margin < 0 and (is_alone or leaning < -_NATS / 2))
        ]

    def _adds(self, rewrite: Rewrite) -> bool:
        """Makes it part of the edit, if it moves the predictor."""
        problem, sentence = self.problem, rewrite.sentence
        edit = with_sentence(self.current.edit, rewrite.span, sentence)
        for attempt in problem.attempt([edit]):
            moves = attempt.flips or not problem.has_probabilities
            moves = moves or attempt.margin - self.current.margin > -_SHARE * self.start.margin
            if not moves:  # A sure model's score can stand still until the last sentence.
                before, after = problem.margins([sentence.original, sentence.text])
                moves = after - before > _NATS
            if moves:
                self.current = attempt
                return True
        return False
