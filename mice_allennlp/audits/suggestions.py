"""Words and phrases that may be cues. The model's answers to the testing rows have no say."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from heapq import nlargest
from random import Random

import numpy as np

from mice_allennlp.audits.phrases import WORDS_OF_A_ROW, Phrases, Words, key_of
from mice_allennlp.audits.survey import Survey
from mice_allennlp.classifiers import Scorer, Target
from mice_allennlp.maskers import Masker
from mice_allennlp.probes.cue.patterns import PATTERNS
from mice_allennlp.reports.progress import tracked
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.identities import identity_terms
from mice_allennlp.text.words import word_spans
from mice_allennlp.trials.trial import ScoredRow

_VOTES_OF_A_ROW = 4
_BY_VOTES, _WORDS, _PHRASES, _BOILERPLATE, _IDENTITIES = 150, 150, 60, 30, 60
# The characters that the masker reads. Without gradients it reads each of them many times.
_MASKED, _OCCLUDED = 130_000, 30_000


def suggestions(survey: Survey, masker: Masker) -> dict[str, list[Case]]:
    """
    The words that the masker ranks first in some rows, the errors before all. Since that is too
    slow for every row, also the words and phrases that go with the model's answers or with the
    training rows' labels; the commonest long phrases; and the terms for groups of people.
    Each comes with the rows that have it.
    """
    rows, tested = survey.suggesting, {row.text for row in survey.testing}
    training = [row for row in survey.trained_on if row.example.text not in tested]
    every: list[Case] = [*rows, *training, *survey.testing]
    phrases = Phrases([row.example.text for row in every], survey.language)
    holders, labels = phrases.holders, survey.labels
    votes = {word: count for word, count in _votes(survey, masker).items() if word in holders}
    chosen = nlargest(_BY_VOTES, votes, lambda word: (votes[word], len(holders[word])))
    answers = [[row.probability(label) for label in labels] for row in rows]
    gold = [[label in row.gold for label in labels] for row in training]
    for table, start in ((answers, 0), (gold, len(rows))):
        scores = _correlations(np.array(table, float), start, holders)
        chosen += nlargest(_WORDS, (x for x in scores if len(x) == 1), scores.__getitem__)
        chosen += nlargest(_PHRASES, (x for x in scores if len(x) > 1), scores.__getitem__)
    long = (each for each in holders if len(each) > 2)
    chosen += nlargest(_BOILERPLATE, long, lambda each: len(each) * len(holders[each]))
    terms = Counter((key_of(term),) for row in survey.sample for term in identity_terms(row.text))
    chosen += [term for term, n in terms.most_common(_IDENTITIES) if n > 1 and term in holders]
    found = {phrases.spelling(x): [every[i] for i in holders[x]] for x in dict.fromkeys(chosen)}
    # Words match in any case, and in lower case "low ratings" would name the pattern.
    return {text.capitalize() if text in PATTERNS else text: own for text, own in found.items()}


def _votes(survey: Survey, masker: Masker) -> Counter[Words]:
    rows = survey.suggesting
    count = survey.affordable(_MASKED if masker.needs_gradients else _OCCLUDED, 20, 300)
    errors = [row for row in rows if row.errors][: count // 2]
    votes: Counter[Words] = Counter()
    for row in tracked("Looking for cues", [*errors, *(r for r in rows if not r.errors)][:count]):
        first = survey.scoring.search(row.example, partial(_first_words, masker, row)) or []
        votes.update({(key_of(word),): 1 + bool(row.errors) for word in first})
    return votes


def _first_words(masker: Masker, row: ScoredRow, scorer: Scorer) -> list[str]:
    against, label = row.errors[0] if row.errors else (row.answer.others[0], row.answer.label)
    words = word_spans(row.text)[:WORDS_OF_A_ROW]
    ranked = masker.rank(scorer, row.text, words, Target(label, against), Random(0))
    valid = (word.of(row.text).lower().encode(errors="replace").decode() for word in ranked)
    return list(dict.fromkeys(valid))[:_VOTES_OF_A_ROW]


def _correlations(
    table: np.ndarray, start: int, holders: Mapping[Words, list[int]]
) -> dict[Words, float]:
    """
    With a column of the `table`, whose rows are the texts from `start` on: the highest over the
    columns, but for a constant factor.
    """
    if (count := len(table)) < 3:
        return {}
    table = (table - table.mean(0)) / (table.std(0) + 1e-9)
    found = {}
    for each, held in holders.items():
        if 1 < len(own := [i - start for i in held if 0 <= i - start < count]) < count:
            found[each] = table[own].sum(0).max() / (len(own) * (1 - len(own) / count)) ** 0.5
    return found
