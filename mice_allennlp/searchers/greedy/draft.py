"""The edit that the greedy search builds, and the changes that it tries for it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from mice_allennlp.editors import Editor
from mice_allennlp.explanation import VERDICTS
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.sentences import short_sentences
from mice_allennlp.text.words import Span, word_spans
from mice_allennlp.trials.goal import Attempt

# The most words of its sentence on either side of a site, in an excerpt.
_CONTEXT = 8
# How many of the edit's new words are offered again at other sites.
_REUSED = 4

Options = dict[Span, list[Change]]  # For each site, the likeliest first.


class Trial(NamedTuple):
    site: Span
    change: Change
    size: int
    gain: float  # in margin, for each word changed
    flips: bool  # whether it is known to complete the edit

    def rank(self) -> tuple[bool, float]:
        """Flips of one size tie, so that they stay in the editor's order."""
        return not self.flips, self.size if self.flips else -self.gain


class Draft:
    """`attempt` is `start` with the changes that were kept. All changes are to the start's text."""

    def __init__(self, problem: Problem, start: Attempt) -> None:
        self.problem, self.start, self.attempt = problem, start, start
        self._text = text = start.edit.text
        self._words, self._sentences = word_spans(text), short_sentences(text)
        self._kept: list[Change] = []
        self._scored: set[Span] = set()

    def suggested(self, editor: Editor, sites: list[Span], count: int) -> Options:
        problem = self.problem
        problem.watch.check()
        example = problem.example(self.start.edit)
        found = editor.suggest(example, sites, problem.contrast_label, count, problem.rng)
        return {
            site: self._allowed(site, [f.texts[0] for f in sorted(each, key=lambda f: -f.log_prob)])
            for site, each in zip(sites, found, strict=True)
        }

    def reused(self, sites: list[Span]) -> Options:
        """With no editor: each site's deletion, and the words that have helped elsewhere."""
        words = dict.fromkeys(["", *(change.new.strip() for change in self._kept)])
        return {site: self._allowed(site, list(words)[: 1 + _REUSED]) for site in sites}

    def tried(self, options: Sequence[tuple[Span, Change]]) -> list[Trial]:
        """Half of the calls are kept for what follows, and a change not scored has no gain."""
        count = int(max(0, min(len(options), self.problem.scorer.calls_left / 4)))
        texts = [
            Edit(self._text, tuple(sorted(changes))).before_and_after(self._excerpt(site))[1]
            for site, change in options[:count]
            for changes in (self._kept, self._with([change]))
        ]
        margins = self.problem.margins(texts) + [0.0, 0.0] * (len(options) - count)
        return [
            Trial(
                site, change, size, (after - before) / size, self.problem.scores_whole and after > 0
            )
            for (site, change), before, after in zip(
                options, margins[::2], margins[1::2], strict=True
            )
            if (size := change.size(self._text))
        ]

    def add(self, trials: Iterable[Trial], is_patient: bool = False) -> None:
        """
        Scores each new site's best change in the whole text, and keeps it unless it harms. Where
        a verdict is wanted, those that earn it go first; and while it `is_patient`, no others.
        """
        ranked = sorted(trials, key=Trial.rank)
        takes_worse = self.problem.goal.verdict and not is_patient
        for shortfall in range(1 + len(VERDICTS) if takes_worse else 1):
            waiting = self._one_a_site(ranked, shortfall)
            while not self.attempt.flips and (added := list(islice(waiting, self._stride()))):
                changes = self._with(added)
                for attempt in self.problem.attempt([self.start.edit.then(changes)]):
                    if attempt.margin >= self.attempt.margin:
                        self.attempt, self._kept = attempt, changes

    def _stride(self) -> int:
        """Half as many changes as the flip still seems to need, and no more than the edit has."""
        gained, lacking = self.attempt.margin - self.start.margin, -self.attempt.margin
        return max(1, int(len(self._kept) * (min(1, lacking / gained / 2) if gained else 1)))

    def _one_a_site(self, trials: list[Trial], shortfall: int) -> Iterator[Change]:
        chosen: list[Change] = []
        for trial in trials:
            if (trial.site in self._scored and not trial.flips) or _overlaps(trial.change, chosen):
                continue
            if self.problem.shortfall(self.start.edit.then([trial.change])) <= shortfall:
                chosen.append(trial.change)
                self._scored.add(trial.site)
                yield trial.change

    def _allowed(self, site: Span, fills: list[str]) -> list[Change]:
        text = self._text
        new = (each for each in fills if each.strip().casefold() != site.of(text).casefold())
        changes = dict.fromkeys(Change.fitted(text, site, each) for each in new)
        return [c for c in changes if self.problem.allows(self.start.edit.then([c]))]

    def _with(self, added: list[Change]) -> list[Change]:
        return [*(change for change in self._kept if not _overlaps(change, added)), *added]

    def _excerpt(self, site: Span) -> Span:
        if self.problem.scores_whole:
            return Span(0, len(self._text))
        sentences = [each for each in self._sentences if each.overlaps(site)] or [site]
        before = [w for w in self._words if sentences[0].start <= w.start < site.start][-_CONTEXT:]
        after = [w for w in self._words if site.end < w.end <= sentences[-1].end][:_CONTEXT]
        # A deletion takes a space with it.
        return Span(max(0, [*before, site][0].start - 1), [site, *after][-1].end + 1)


def _overlaps(change: Change, others: Iterable[Change]) -> bool:
    return any(change.span.overlaps(each.span) for each in others)
