"""Words and phrases that may be cues. Only the suggesting rows have a say."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from random import Random

import numpy as np

from mice_allennlp.audits.survey import Scored, Survey
from mice_allennlp.classifiers import Scorer, Target
from mice_allennlp.maskers import Masker
from mice_allennlp.reports.progress import tracked
from mice_allennlp.text.words import Span, word_spans

_WORDS_OF_A_ROW, _VOTES_OF_A_ROW = 2000, 4
_LONGEST_PHRASE, _FEWEST_FOR_A_PHRASE = 4, 3
_BY_VOTES, _BY_CORRELATION, _PHRASES = 150, 150, 60
# The characters that the masker reads. Without gradients it reads each of them many times.
_MASKED, _OCCLUDED = 130_000, 30_000

_Words = tuple[str, ...]


def suggestions(survey: Survey, masker: Masker) -> list[tuple[str, list[Scored]]]:
    """
    The words that the masker ranks first in some rows, the errors before all; and, since that is
    too slow for every row, the words and phrases that go with the model's answers. Each comes with
    the suggesting rows that have it.
    """
    rows = survey.suggesting
    holders, spellings = _index(rows)
    count = survey.affordable(_MASKED if masker.needs_gradients else _OCCLUDED, 20, 300)
    errors = [row for row in rows if row.errors][: count // 2]
    votes: Counter[_Words] = Counter()
    for row in tracked(
        "Looking for cues", [*errors, *(row for row in rows if not row.errors)][:count]
    ):
        first = survey.model.search(row.example, partial(_first_words, masker, row)) or []
        votes.update({(word,): 1 + bool(row.errors) for word in first if (word,) in holders})
    scores = _correlations(survey, holders)
    words = [each for each in scores if len(each) == 1]
    phrases = [
        each
        for each in scores
        if len(each) > 1
        and scores[each] >= 0.9 * max(scores.get(each[1:], 0), scores.get(each[:-1], 0))
    ]
    chosen = [
        *sorted(votes, key=lambda word: (-votes[word], -len(holders[word])))[:_BY_VOTES],
        *sorted(words, key=lambda word: -scores[word])[:_BY_CORRELATION],
        *sorted(phrases, key=lambda phrase: -scores[phrase])[:_PHRASES],
    ]
    return [(spellings(each), [rows[i] for i in holders[each]]) for each in dict.fromkeys(chosen)]


def _first_words(masker: Masker, row: Scored, scorer: Scorer) -> list[str]:
    against, label = row.errors[0] if row.errors else (row.answer.others[0], row.answer.label)
    words = word_spans(row.text)[:_WORDS_OF_A_ROW]
    ranked = masker.rank(scorer, row.text, words, Target(label, against), Random(0))
    return list(dict.fromkeys(word.of(row.text).lower() for word in ranked))[:_VOTES_OF_A_ROW]


def _index(rows: list[Scored]) -> tuple[dict[_Words, list[int]], Callable[[_Words], str]]:
    """The rows that hold each word and each repeated phrase, and how those mostly spell one."""
    spans = [word_spans(row.text)[:_WORDS_OF_A_ROW] for row in rows]
    words = [[s.of(r.text).lower() for s in own] for r, own in zip(rows, spans, strict=True)]
    holders: dict[_Words, list[int]] = {}
    starts: list[Sequence[int]] = [range(len(own)) for own in words]
    for length in range(1, _LONGEST_PHRASE + 1):
        found = defaultdict(list)
        for i, own in enumerate(words):
            for phrase in dict.fromkeys(tuple(own[at : at + length]) for at in starts[i]):
                found[phrase].append(i)
        common = {each for each, held in found.items() if len(held) >= _FEWEST_FOR_A_PHRASE}
        holders |= {each: held for each, held in found.items() if length == 1 or each in common}
        for i, own in enumerate(words):  # Only a phrase that is repeated grows.
            starts[i] = [
                at
                for at in starts[i]
                if at + length < len(own)
                and tuple(own[at : at + length]) in common
                and _joins(rows[i].text, *spans[i][at + length - 1 : at + length + 1])
            ]

    def spelling(phrase: _Words) -> str:
        seen = Counter(
            Span(spans[i][at].start, spans[i][at + len(phrase) - 1].end).of(rows[i].text)
            for i in holders[phrase][:10]
            for at, word in enumerate(words[i])
            if word == phrase[0] and tuple(words[i][at : at + len(phrase)]) == phrase
        )
        return " ".join(seen.most_common(1)[0][0].split())

    return holders, spelling


def _joins(text: str, left: Span, right: Span) -> bool:
    """Two words with a space between them do, and so do two marks with none, as in `:)`."""
    are_words = text[left.start].isalnum(), text[right.start].isalnum()
    gap = text[left.end : right.start]
    return gap in ("", " ") if all(are_words) else not (gap or any(are_words))


def _correlations(survey: Survey, holders: dict[_Words, list[int]]) -> dict[_Words, float]:
    """With the probability of a label: the highest over the labels, but for a constant factor."""
    rows = survey.suggesting
    table = np.array([[row.probability(label) for label in survey.labels] for row in rows])
    if len(rows) < 3:
        return {}
    table = (table - table.mean(0)) / (table.std(0) + 1e-9)
    return {
        each: table[held].sum(0).max() / (len(held) * (1 - len(held) / len(rows))) ** 0.5
        for each, held in holders.items()
        if 1 < len(held) < len(rows)
    }
