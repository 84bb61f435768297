from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, Optional

from mice_allennlp.editors import Editor
from mice_allennlp.maskers import Masker
from mice_allennlp.searchers.goal import Attempt
from mice_allennlp.searchers.problem import Problem
from mice_allennlp.searchers.searcher import Searcher, require_at_least
from mice_allennlp.text.edits import Change, Edit
from mice_allennlp.text.sentences import short_sentences
from mice_allennlp.text.words import Span, join_runs, word_spans

# A text of up to this many words is scored whole. An excerpt has so many on either side of a site.
_SHORT_TEXT, _CONTEXT = 30, 8
# The words that a site takes in before and after its own, once every word has been tried alone.
_REACHES = ((1, 0), (0, 1), (1, 1), (2, 2))
# For so many rounds, a change waits if it showed no gain or the judges do not pass it.
_PATIENT_ROUNDS = 3
_FIRST, _BEST_SITES, _LEAST = 1, 2, 0.1


@Searcher.register("greedy")
class GreedySearcher(Searcher):
    """
    The search for the smallest flip, by changes of single words. Registered as `greedy`.

    Each round asks the editor for new words at the masker's next few sites, and tries its first
    choice at each, and then more choices at the sites where that helped most. The best change of
    each site joins the edit if it brings the flip closer, until the label flips. Where a verdict
    is wanted, the changes that the judges pass go first.

    # Parameters

    sites : how many words or phrases a round asks the editor about.
    fills : how many suggestions it asks for at each.
    trials : how many of those are tried beyond each site's first.
    rounds : the most rounds.
    """

    def __init__(
        self,
        sites: int = 8,
        fills: int = 16,
        trials: int = 8,
        rounds: int = 20,
        irreducible: bool = True,
        max_calls: Optional[int] = 300,
        **kwargs: Any,
    ) -> None:
        super().__init__(irreducible=irreducible, max_calls=max_calls, **kwargs)
        require_at_least(1, sites=sites, fills=fills, trials=trials, rounds=rounds)
        self.sites, self.fills, self.trials, self.rounds = sites, fills, trials, rounds

    def search(self, problem: Problem, masker: Masker, editor: Editor) -> None:
        self.go_on(problem, masker, editor, problem.confirmed(problem.unedited))

    def go_on(self, problem: Problem, masker: Masker, editor: Editor, start: Attempt) -> None:
        """Adds changes to those of `start` until the label flips, or until it gives up."""
        ranked = problem.ranked(masker, start.edit, problem.goal.target(start))
        sites = _sites(start.edit.text, ranked)[: self.rounds * self.sites]
        draft, waiting = _Draft(problem, start), []
        for number, first in enumerate(range(0, len(sites), self.sites), 1):
            tried = self._tried(draft, editor, sites[first : first + self.sites])
            least = _LEAST * max([0, *(each.gain for each in tried)])
            draft.add((each for each in tried if each.gain > least), judged=True)
            waiting += [each for each in tried if each.gain >= 0]
            if number >= _PATIENT_ROUNDS or first + self.sites >= len(sites):
                draft.add(sorted(waiting, key=lambda each: -each.gain))
                waiting = []
            if draft.attempt.flips:
                return

    def _tried(self, draft: "_Draft", editor: Editor, sites: list[Span]) -> list["_Trial"]:
        """The best first. Among those that are enough for a flip, the editor's choice."""
        options = draft.options(editor, sites, self.fills)
        tried = draft.tried([(s, c) for s, changes in options.items() for c in changes[:_FIRST]])
        best = list(dict.fromkeys(e.site for e in sorted(tried, key=lambda e: -e.gain)))
        more = [(i, s, c) for s in best[:_BEST_SITES] for i, c in enumerate(options[s][_FIRST:])]
        if not any(each.gain >= -draft.attempt.margin and draft.is_whole for each in tried):
            tried += draft.tried([(s, c) for _, s, c in sorted(more)[: self.trials]])
        enough = -draft.attempt.margin + 1e-9 if draft.is_whole else float("inf")
        return sorted(tried, key=lambda e: -min(e.gain, enough) / e.change.size(draft.text))


def _sites(text: str, ranked: list[Span]) -> list[Span]:
    """Single words, and then phrases around them."""
    words = sorted(ranked)
    place = {word: i for i, word in enumerate(words)}
    phrases = (
        run
        for before, after in _REACHES
        for word in ranked
        for run in join_runs(text, words[max(0, place[word] - before) : place[word] + after + 1])
        if run.overlaps(word)
    )
    ranked = sorted(ranked, key=lambda word: word.of(text) in "\"'(),-.:;")
    return list(dict.fromkeys(chain(ranked, phrases)))


class _Trial(NamedTuple):
    site: Span
    change: Change
    gain: float


class _Draft:
    """An edit that is being built, from changes to the text of `start`."""

    def __init__(self, problem: Problem, start: Attempt) -> None:
        self.problem, self.start, self.text = problem, start.edit, start.edit.text
        self.attempt = start
        self.kept: list[Change] = []
        self._words, self._sentences = word_spans(self.text), short_sentences(self.text)
        # A long text is dear for a neural model, and hides a small change from a bare label.
        is_cheap = problem.has_probabilities and not problem.scorer.classifier.has_gradients
        self.is_whole = is_cheap or len(self._words) <= _SHORT_TEXT

    def options(self, editor: Editor, sites: list[Span], count: int) -> dict[Span, list[Change]]:
        """The allowed changes at each site, in the editor's order."""
        problem, text = self.problem, self.text
        problem.watch.check()
        example, label = problem.example(self.start), problem.contrast_label
        options = {}
        for site, fills in zip(
            sites, editor.suggest(example, sites, label, count, problem.rng), strict=True
        ):
            words = [each.texts[0] for each in sorted(fills, key=lambda each: -each.log_prob)]
            new = (each for each in words if each.strip().casefold() != site.of(text).casefold())
            changes = dict.fromkeys(Change.fitted(text, site, each) for each in new)
            options[site] = [
                c for c in changes if c.size(text) and problem.allows(self.start.then([c]))
            ]
        return options

    def tried(self, options: Sequence[tuple[Span, Change]]) -> list[_Trial]:
        """How far each moves the predictor. Half of the calls are kept for what follows."""
        count = int(max(0, min(len(options), self.problem.scorer.calls_left / 4)))
        texts = [
            Edit(self.text, tuple(changes)).before_and_after(self._excerpt(site))[1]
            for site, change in options[:count]
            for changes in (self.kept, _merged(self.kept, [change]))
        ]
        margins = self.problem.margins(texts)
        gains = [after - before for before, after in zip(margins[::2], margins[1::2], strict=True)]
        gains += [0.0] * (len(options) - count)
        return [_Trial(*option, gain) for option, gain in zip(options, gains, strict=True)]

    def add(self, trials: Iterable[_Trial], judged: bool = False) -> None:
        """Keeps those that do no harm. While the flip is far off, it takes several at a time."""
        count, waiting = 1, self._one_a_site(trials, judged)
        while not self.attempt.flips and (added := list(islice(waiting, count))):
            changes = _merged(self.kept, added)
            for attempt in self.problem.attempt([self.start.then(changes)]):
                gain = (attempt.margin - self.attempt.margin) / len(added)
                if gain >= 0:
                    self.attempt, self.kept = attempt, changes
                    count = int(min(2 * count, max(1, -attempt.margin / (gain or 1e-9) / 2)))

    def _one_a_site(self, trials: Iterable[_Trial], judged: bool) -> Iterator[Change]:
        chosen: list[Change] = []
        for _, change, _ in trials:
            if _touches(change, chosen):
                continue
            if not (judged and self.problem.shortfall(self.start.then([change]))):
                chosen.append(change)
                yield change

    def _excerpt(self, site: Span) -> Span:
        if self.is_whole:
            return Span(0, len(self.text))
        sentences = [each for each in self._sentences if each.overlaps(site)]
        before = [w for w in self._words if sentences[0].start <= w.start < site.start][-_CONTEXT:]
        after = [w for w in self._words if site.end < w.end <= sentences[-1].end][:_CONTEXT]
        # A deletion takes a space with it.
        return Span(max(0, [*before, site][0].start - 1), [site, *after][-1].end + 1)


def _touches(change: Change, others: Iterable[Change]) -> bool:
    return any(change.start <= each.end and each.start <= change.end for each in others)


def _merged(kept: list[Change], added: list[Change]) -> list[Change]:
    return sorted([*(change for change in kept if not _touches(change, added)), *added])
