"""Having the editor rewrite the sentences that the predictor rests on, one at a time."""

from collections.abc import Callable

from mice_allennlp.searchers.proposers.draft import Draft, Option
from mice_allennlp.searchers.proposers.sentence import Sentence, prose
from mice_allennlp.text.words import Span, word_spans

# Each try makes a sentence wait as if it mattered this many times less.
_PATIENCE = 3
# Once another edit would flip the label, the search ends within this many tries.
_SPARE_TRIES = 2
# The most sentences that the predictor scores alone, and the most of those that the judge reads.
_SCORED, _JUDGED = 24, 6
# What a request costs beyond its sentence's own words.
_OVERHEAD_WORDS = 10


def rewrite(draft: Draft) -> None:
    """Toward the contrast label."""
    problem = draft.problem
    if problem.is_short and not problem.flips():
        draft.show_a_quick_flip()
    if problem.editors.of_sentences().knows(problem.scorer.example, problem.goal.label):
        _until_it_flips(draft, _weights(draft), problem.goal.label, Sentence.gaps)


def reword(draft: Draft) -> None:
    """With the same meaning."""
    _until_it_flips(draft, _importance(draft), None, lambda sentence: [None])


def _until_it_flips(
    draft: Draft,
    weights: dict[Sentence, float],
    toward: str | None,
    gaps: Callable[[Sentence], list[Span | None]],
) -> None:
    """A rewrite that the judges doubt waits while a few more tries look for a good one."""
    problem, spare, is_alone = draft.problem, _SPARE_TRIES, len(weights) == 1
    doubted: list[Option] = []
    # More rewrites than one sentence may have would leave little of a short text.
    most = (
        min(draft.limits.tries, draft.limits.rewrites)
        if problem.is_short
        else draft.limits.rewrites
    )
    for _ in range(most):
        if draft.current.flips or not (weights and spare):
            break
        spare -= bool(problem.flips()) or draft.would_flip(_best_last(draft, doubted))
        sentence = max(weights, key=lambda each: weights[each] / _PATIENCE**each.tries)
        ways = gaps(sentence)
        option = sentence.rewritten(ways[min(sentence.tries, len(ways) - 1)], toward)
        is_taken = has_turned = False
        if option:
            edit = draft.edited(option)
            if (has_turned := draft.is_clear(edit)) and draft.reads_well(edit):
                is_taken = draft.takes(option)
            else:
                doubted.append(option)
        if is_taken and problem.is_short:  # A word or two more may be all that it lacks.
            draft.extend(draft.is_good)
        # Asked again about a sentence that it did turn round, the editor writes much the same.
        is_done = (is_taken if problem.is_short else has_turned) and not is_alone
        if is_done or sentence.tries >= draft.limits.tries:
            del weights[sentence]
    for option in reversed(_best_last(draft, doubted)):
        is_free = all(each.sentence != option.sentence for each in draft.taken)
        if not draft.current.flips and (is_free or draft.would_flip([option])):
            draft.takes(option)


def _best_last(draft: Draft, options: list[Option]) -> list[Option]:
    return sorted(options, key=lambda option: draft.problem.quality(draft.edited(option)))


def _importance(draft: Draft) -> dict[Sentence, float]:
    rank = {word: place for place, word in enumerate(draft.words)}
    # In a short text most words have no weight, and their number must not outvote the first.
    power = 3 if draft.problem.is_short else 1
    return {
        sentence: sum((rank[word] + 3) ** -power for word in draft.sentences[sentence.span])
        for sentence in prose(draft)
    }


def _weights(draft: Draft) -> dict[Sentence, float]:
    """A short sentence that plainly speaks for the old label is the likeliest to turn round."""
    problem, importance = draft.problem, _importance(draft)
    turned = {option.sentence for option in draft.taken if not problem.is_short}
    chosen = [each for each in importance if each.span not in turned]
    chosen = sorted(chosen, key=lambda each: -importance[each])[:_SCORED]
    if len(chosen) == 1 or problem.is_short:
        return {each: importance[each] for each in chosen}
    margins = problem.margins([each.original for each in chosen])
    surest = max(map(abs, margins), default=0) or 1
    weights = {
        each: importance[each] ** 0.5
        * max(-margin / surest, 1 / _PATIENCE**2)
        / (len(word_spans(each.original)) + _OVERHEAD_WORDS)
        for each, margin in zip(chosen, margins, strict=True)
    }
    first = sorted(weights, key=lambda each: -weights[each])[:_JUDGED]
    for each, opposes in zip(first, problem.opposes([s.original for s in first]), strict=True):
        weights[each] *= _PATIENCE**2 if opposes else 1
    return weights
