"""A quick trial of every suggestion, for its label and for whether it is worth a test."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from statistics import fmean

import numpy as np
from more_itertools import map_reduce, roundrobin

from mice_allennlp.audits.candidate import Candidate, is_function_word
from mice_allennlp.audits.cues import trials
from mice_allennlp.audits.survey import Survey
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.explanation import probability
from mice_allennlp.findings.cues import LEAST_EFFECT, PUT_IN, TAKEN_OUT, push
from mice_allennlp.probes.cue import Cue
from mice_allennlp.probes.cue.patterns import PATTERNS
from mice_allennlp.reports.progress import tracked
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.words import Span, word_spans
from mice_allennlp.trials.trial import ScoredRow

_HOSTS, _HOST_WORDS = 8, 12
# If those leave the label of a strong cue open, more and longer hosts decide, drawn as in its test.
_STRONG, _TYPICAL, _TYPICAL_WORDS = 0.1, 24, 40
_PATTERN_ROWS, _PATTERN_LABELS, _INSTANCE = 24, 2, 500
# An error that a cue may lie behind counts as so many rows.
ERROR_WEIGHT = 4
# A phrase must do this much more than a part of it, to be told beside that part.
_PHRASE_GAIN = 1.25
# A part is not told if phrases stand in this share of its rows.
_COVERED = 0.6


def screened(
    survey: Survey, suggested: Mapping[str, list[Case]], named: Collection[str]
) -> list[Candidate]:
    """
    The patterns, and then the most promising. Each is put into a few short excerpts, or taken out
    of those that have it, which costs less than a long row. The `named` stay, whatever they show.
    """
    hosts = _hosts(survey, _of_each_label(survey)[: survey.scale * _HOSTS], _HOST_WORDS)
    typical = cache(lambda: _hosts(survey, survey.suggesting[:_TYPICAL], _TYPICAL_WORDS))
    labels = [x for x in survey.labels if all(row.knows(x) for row in survey.sample)]
    candidates = []
    for text, holders in tracked("Screening cues", suggested.items() if hosts else ()):
        cue = Cue(text).placed_as_in(row.example.text for row in holders)
        shifts = _shifts(survey, cue, hosts, labels)
        if shifts and _is_open(np.mean(shifts, 0)):
            shifts = _shifts(survey, cue, typical(), labels)
        strengths = np.mean(shifts or np.zeros((1, len(labels))), 0)
        if (strength := float(strengths.max())) >= LEAST_EFFECT or text in named:
            label = labels[strengths.argmax()]
            reach = _reach(survey, holders, label)
            is_plain = is_function_word(text, survey.language)
            candidates.append(Candidate(cue, label, strength, reach, holders, is_plain))
    return _patterns(survey) + sorted(_whole(candidates, named), key=lambda each: -each.promise)


def _patterns(survey: Survey) -> list[Candidate]:
    """Each pattern that the rows have, with the labels that lose most when it is taken out."""
    candidates, rows = [], _of_each_label(survey)
    for name in PATTERNS:
        cue = Cue(name)
        own = [row for row in rows if cue.spans(row.text)]
        losses = defaultdict(list)
        for result in survey.scoring.results(trials(cue, TAKEN_OUT, own[:_PATTERN_ROWS], len(own))):
            label = result.row.answer.label
            losses[label].append(push(result.record, label))
        holders = [row for row in survey.sample if losses and cue.spans(row.text)]
        for label in sorted(losses, key=lambda x: -sum(losses[x]))[:_PATTERN_LABELS]:
            texts = [row.text for row in own if row.answer.gives(label)]
            instances = ["\n".join(s.of(text).strip() for s in cue.spans(text)) for text in texts]
            filled = Cue(name, [each[:_INSTANCE] for each in instances])
            candidates.append(Candidate(filled, label, fmean(losses[label]), len(holders), holders))
    return candidates


def _hosts(survey: Survey, rows: list[ScoredRow], words: int) -> list[ScoredRow]:
    excerpts = [replace(x, example=x.example.with_text(_excerpt(x.text, words))) for x in rows]
    return survey.scoring.rows(excerpts)


def _shifts(
    survey: Survey, cue: Cue, hosts: Sequence[ScoredRow], labels: list[str]
) -> list[np.ndarray]:
    """In each host, what the cue adds to each label. A flip counts as much as its probability."""

    def scores(answer: Prediction) -> np.ndarray:
        given = set(answer.given)
        return np.array([probability(x, answer.probs) + (x in given) for x in labels]) / 2

    made = [trial for x in (PUT_IN, TAKEN_OUT) for trial in trials(cue, x, hosts, len(hosts))]
    return [
        (scores(each.answer) - scores(each.row.answer)) * (-1 if cue.spans(each.row.text) else 1)
        for each in survey.scoring.results(made)
    ]


def _is_open(strengths: np.ndarray) -> bool:
    second, first = np.sort(strengths)[-2:]
    return first >= _STRONG and second >= LEAST_EFFECT


def _reach(survey: Survey, holders: list[Case], label: str) -> float:
    """A cue that is common in training is worth a test, even if the audited rows lack it."""
    audited = [row for row in holders if isinstance(row, ScoredRow)]
    erring = [row for row in audited if row.errs_toward(label)]
    errors = len(set(erring).intersection(survey.suggesting)) if erring else 0
    in_training = (len(holders) - len(audited)) / max(1, len(survey.trained_on))
    return max(len(audited) + ERROR_WEIGHT * errors, in_training * len(survey.sample))


def _of_each_label(survey: Survey) -> list[ScoredRow]:
    """The suggesting rows, with the model's answers in turn."""
    return list(roundrobin(*map_reduce(survey.suggesting, lambda row: row.answer.label).values()))


def _excerpt(text: str, count: int) -> str:
    words = word_spans(text[:2000])
    middle = words[max(0, (len(words) - count) // 2) :][:count]
    return Span(middle[0].start, middle[-1].end).of(text) if middle else text


def _whole(candidates: list[Candidate], named: Collection[str]) -> list[Candidate]:
    """
    Of a phrase and its parts, those that tell the truth of it. A part goes if it seldom stands but
    in phrases that do as much. Then a phrase goes if a part that is left does nearly all its work.
    """
    kept: list[Candidate] = []
    for each in sorted(candidates, key=lambda c: (c.cue.text not in named, -len(c.cue.text))):
        phrases = (x for x in kept if each.is_part_of(x) and _may_stand_for(x, each))
        covered = {row for phrase in phrases for row in phrase.holders}
        if each.cue.text in named or len(covered) < _COVERED * len(set(each.holders)):
            kept.append(each)
    return [
        each
        for each in kept
        if each.cue.text in named
        or not any(x.is_part_of(each) and x.strength * _PHRASE_GAIN > each.strength for x in kept)
    ]


def _may_stand_for(phrase: Candidate, part: Candidate) -> bool:
    """A word's usual neighbour must add something. A longer phrase need only do about as much."""
    is_long = len(phrase.words) > 2
    return phrase.strength >= part.strength * (1 / _PHRASE_GAIN if is_long else _PHRASE_GAIN)
