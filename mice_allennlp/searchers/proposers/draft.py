"""The changes that have been proposed for a text, and the edit that is built of the best."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from mice_allennlp.maskers import Masker
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.sentences import short_sentences, within
from mice_allennlp.text.words import Span, minimality
from mice_allennlp.trials.goal import Attempt

# A change moves the predictor if its sentence, alone, gains this many nats; or if the whole text
# gains this share of what it lacked at the start.
_NATS, _SHARE = 1.0, 0.03
# The most changes of single words that are judged at one go, in a short text and in a long one.
_JUDGED_IF_SHORT, _JUDGED_IF_LONG = 24, 6
# The same for those at one place, which tend to fail for one reason.
_JUDGED_AT_A_PLACE = 6
# Each further change in a sentence is a further chance of a fault that the judge misses. In
# a short text, two such changes read well only half the time, so the editor gets its turn first.
MOST_IN_A_SENTENCE = 3
# Among many cheap changes, some pass by chance. So they need this score for reading.
SURE = 0.8
# In a long text, a rewritten sentence is still a small edit, and likelier to read well.
_SURE_IF_LONG = 0.85
# An edit keeps the text if it changes so few words, or this share of them.
_FEW_WORDS, _MOST_MINIMALITY = 3, 0.4


class Limits(NamedTuple):
    """The searcher's settings of these names."""

    sites: int
    fills: int
    rewrites: int
    tries: int


class Option(NamedTuple):
    """Changes in one sentence, which are taken together."""

    sentence: Span
    changes: tuple[Change, ...]
    place: Span  # It takes the place of any other change there.
    promise: float = 1.0  # up to 1: how likely its proposer thinks it is to read well
    gain: float = 0.0  # in the predictor's margin


class Draft:
    """
    `current` is the text with the options that were taken, and `sentences` has each sentence's
    editable words, the most important first.
    """

    def __init__(self, problem: Problem, masker: Masker, limits: Limits) -> None:
        self.problem, self.limits, self.text = problem, limits, problem.unedited.text
        self.start = self.current = problem.confirmed(problem.unedited)
        self.words = problem.ranked(masker, self.start.edit, problem.goal.target(self.start))
        self._spans, self.sentences = short_sentences(self.text), defaultdict(list)
        for word in self.words:
            self.sentences[self.sentence_of(word)].append(word)
        self.taken: list[Option] = []
        self.most_in_a_sentence = 1 if problem.is_short else MOST_IN_A_SENTENCE
        self._offered: list[Option] = []

    @property
    def is_as_wanted(self) -> bool:
        flip = self.current
        return flip.flips and keeps_the_text(flip) and not self.problem.shortfall(flip.edit)

    @property
    def has_a_readable_flip(self) -> bool:
        changed = self.problem.panel.changed(self.current.edit) if self.problem.panel else {}
        return self.current.flips and all(map(self.surely_reads_well, changed.values()))

    def sentence_of(self, word: Span) -> Span:
        return self._spans[bisect_right(self._spans, word.start, key=lambda s: s.start) - 1]

    def offer(self, changes: Iterable[tuple[Change, float]]) -> None:
        """Scores changes of a few words, each with its promise, and builds the edit anew."""
        problem, known = self.problem, {option.changes for option in self._offered}
        options = [
            Option(sentence, (change,), change.span, promise)
            for change, promise in dict(changes).items()
            if (change,) not in known
            and (sentence := self.sentence_of(Span(change.end - 1, change.end)))
            and problem.allows(Edit(self.text, (change,)))
        ]
        # Half of the calls are kept for what follows.
        options = options[: int(max(0, min(len(options), problem.scorer.calls_left / 2)))]
        self._offered += [
            option._replace(gain=gain)
            for option, gain in zip(options, self._gains(options), strict=True)
            if gain > 0 or not problem.has_probabilities
        ]
        if problem.scores_whole:
            edits = (Edit(self.text, option.changes) for option in self._offered)
            problem.attempt(each.edit for each in problem.assessed(edits) if each.flips)
        self.build(self.is_good)

    def build(self, passes: Callable[[Edit], bool]) -> None:
        self.current, self.taken = self.start, []
        self.extend(passes)

    def settle_for(self, passes: Callable[[Edit], bool]) -> None:
        """Builds the edit anew, but goes back to the present one unless that flips the label."""
        before = self.current, self.taken
        self.build(passes)
        if not self.current.flips:
            self.current, self.taken = before

    def extend(self, passes: Callable[[Edit], bool]) -> None:
        """Takes the best offered changes whose sentence `passes`, until the label flips."""
        left = _JUDGED_IF_SHORT if self.problem.is_short else _JUDGED_IF_LONG
        while not self.current.flips and left > 0:
            for option in islice(self._ranked(), _JUDGED_IF_SHORT):
                alone = _in_its_sentence(option, Edit(self.text, option.changes))
                left -= not (self.problem.panel and self.problem.panel.has_judged(alone))
                is_fit = passes(alone) and self.reads_well(self.edited(option))
                if (is_fit and self.takes(option)) or left <= 0:
                    break
            else:
                return

    def takes(self, option: Option) -> bool:
        """Makes it part of the edit, in place of what it overlaps, if it moves the predictor."""
        problem, taken = self.problem, self._with(option)
        for attempt in problem.attempt([self._edit(taken)]):
            if self._moves(attempt, self.edited(option)) and not problem.harms(attempt.edit):
                self.current = attempt
                self.taken = [Option(x.sentence, (c,), c.span) for x in taken for c in x.changes]
                return True
        return False

    def edited(self, option: Option) -> Edit:
        """The option's sentence, as it would be if the option were taken."""
        return _in_its_sentence(option, self._edit(self._with(option)))

    def would_flip(self, options: Iterable[Option]) -> bool:
        """It makes no attempt, which could be returned."""
        taken = self.taken
        for option in options:
            taken = [*_apart_from(option, taken), option]
        return taken != self.taken and self.problem.margins([self._edit(taken).text])[0] > 0

    def show_a_quick_flip(self) -> None:
        """For whoever waits: the strongest changes together, however they read. No attempt."""
        problem = self.problem
        chosen: list[Option] = []
        for option in sorted(self._offered, key=lambda each: -each.gain):
            if len(chosen) < MOST_IN_A_SENTENCE and _apart_from(option, chosen) == chosen:
                chosen = [*chosen, option]
        edits = (self._edit(chosen[: count + 1]) for count in range(1, len(chosen)))
        flip = next((x.edit for x in problem.assessed(edits) if x.flips), None)
        if flip and problem.allows(flip) and not problem.harms(flip):
            problem.report(flip)

    def reads_well(self, sentence: Edit, least: float = 0.0) -> bool:
        if not (panel := self.problem.panel):
            return True
        (opinion,) = panel.ask("reads", [sentence])
        return opinion.passes and opinion.score >= least

    def surely_reads_well(self, sentence: Edit) -> bool:
        return self.reads_well(sentence, SURE if self.problem.is_short else _SURE_IF_LONG)

    def speaks_as_wanted(self, sentence: Edit) -> bool:
        if not ((panel := self.problem.panel) and panel.asks("meaning")):
            return True
        return panel.ask("meaning", [sentence])[0].passes != self.problem.goal.keeps_meaning

    def is_clear(self, sentence: Edit) -> bool:
        """Whether it speaks as wanted beyond doubt."""
        panel = self.problem.panel
        return self.speaks_as_wanted(sentence) and (not panel or panel.can_tell(sentence))

    def is_good(self, sentence: Edit) -> bool:
        """In a long text, a sentence that still speaks for the old label is left to the editor."""
        problem = self.problem
        may_stay = problem.is_short or problem.goal.keeps_meaning or not problem.panel
        return (
            self.surely_reads_well(sentence)
            and (may_stay or not any(problem.opposes([sentence.text])))
            and self.speaks_as_wanted(sentence)
        )

    def _gains(self, options: list[Option]) -> list[float]:
        """In the whole text; or in the sentence alone, where the whole is dear."""
        whole = Span(0, len(self.text))
        texts = [
            text
            for option in options
            for text in Edit(self.text, option.changes).before_and_after(
                whole if self.problem.scores_whole else option.sentence
            )
        ]
        margins = [each.margin for each in self.problem.assessed(map(Edit, texts))]
        return [new - old for old, new in zip(margins[::2], margins[1::2], strict=True)]

    def _ranked(self) -> Iterator[Option]:
        """By how much of what the flip lacks each gives, for its size and its promise."""
        lacking = -self.current.margin if self.problem.scores_whole else float("inf")

        def worth(option: Option) -> float:
            size = max(1, Edit(self.text, option.changes).size)
            share = min(option.gain, lacking) * (2 if option.gain > lacking else 1)
            return share * option.promise / size**0.5

        counts: dict[int, int] = defaultdict(int)
        for option in sorted(self._offered, key=lambda each: (-worth(each), -each.promise)):
            written = [x.changes[0].new for x in self.taken if x.sentence == option.sentence]
            is_repeated = option.changes[0].new in filter(None, written)
            has_room = len(written) < self.most_in_a_sentence and not is_repeated
            if has_room and _apart_from(option, self.taken) == self.taken:
                counts[option.place.end] += 1
                if counts[option.place.end] <= _JUDGED_AT_A_PLACE:
                    yield option

    def _moves(self, attempt: Attempt, sentence: Edit) -> bool:
        if attempt.flips or not self.problem.has_probabilities:
            return True
        if attempt.margin - self.current.margin > -_SHARE * self.start.margin:
            return True
        # A sure model's score can stand still until the last sentence.
        before, after = self.problem.margins([sentence.original, sentence.text])
        return after - before > _NATS

    def _with(self, option: Option) -> list[Option]:
        return [*_apart_from(option, self.taken), option]

    def _edit(self, options: Iterable[Option]) -> Edit:
        return Edit(self.text, tuple(sorted(c for each in options for c in each.changes)))


def keeps_the_text(flip: Attempt) -> bool:
    edit = flip.edit
    return edit.size <= _FEW_WORDS or minimality(edit.original, edit.text) <= _MOST_MINIMALITY


def _in_its_sentence(option: Option, edit: Edit) -> Edit:
    """A removal may take the space beside the sentence too."""
    edges = [*option.sentence, *(edge for change in option.changes for edge in change.span)]
    return within(edit, Span(min(edges), max(edges)))


def _apart_from(option: Option, others: Iterable[Option]) -> list[Option]:
    return [each for each in others if not _clash(each.place, option.place)]


def _clash(one: Span, other: Span) -> bool:
    return one.overlaps(other) or one.within(other)


Proposer = Callable[[Draft], None]
