"""A quick trial of every suggestion, for its label and for whether it is worth a test."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import product
from statistics import fmean

import numpy as np
from more_itertools import chunked, map_reduce, roundrobin

from mice_allennlp.audits.survey import Scored, Survey
from mice_allennlp.audits.trials import LEAST_EFFECT
from mice_allennlp.explanation import probability
from mice_allennlp.probes.cue import Cue
from mice_allennlp.probes.cue.patterns import METADATA, PATTERNS
from mice_allennlp.reports.progress import tracked
from mice_allennlp.text.words import Span, word_spans

_HOSTS, _HOST_WORDS, _AT_ONCE = 6, 12, 16
_PATTERN_ROWS, _PATTERN_LABELS, _INSTANCE = 24, 2, 500
# An error that a cue may lie behind counts as so many rows.
_ERROR_WEIGHT = 4
# A phrase must do this much more than its best word, to be told in that word's place.
_PHRASE_GAIN = 1.25
# Up to two words, with no sentence's end.
_JOINT = re.compile(r"(?:\W\w+){0,2}\W")


@dataclass(eq=False)
class Candidate:
    cue: Cue
    label: str
    promise: float
    rows: list[Scored]  # the suggesting rows that have it
    kind: str | None = None

    def where(self) -> str | None:
        """The kind of metadata that a word mostly stands in, if there is one."""
        places: Counter[str | None] = Counter()
        for row in self.rows[:20] if not self.cue.is_pattern else ():
            parts = [(name, span) for name in METADATA for span in PATTERNS[name](row.text)]
            own = self.cue.spans(row.text)
            for span in own:
                inside = next((name for name, part in parts if part.overlaps(span)), None)
                places[inside] += 1 / len(own)  # type: ignore[assignment]
        if places.pop(None, 0) >= places.total():
            return None
        return places.most_common(1)[0][0]


def screened(survey: Survey, found: list[tuple[str, list[Scored]]]) -> list[Candidate]:
    """
    The most promising first. Each is put into a few short excerpts, or taken out of those that have
    it, which costs less than a long row. Of those that share a word and a label, the first is kept.
    """
    model = survey.model
    count = _HOSTS * (1 if model.classifier.has_probabilities else 2)
    hosts = [row.example.with_text(_excerpt(row.text)) for row in _of_each_label(survey)[:count]]
    if not (found and hosts):
        return []
    cues, answers, signs = [Cue(text) for text, _ in found], [], []
    for chunk in chunked(tracked("Screening cues", cues), _AT_ONCE):
        pairs = list(product(chunk, hosts))
        signs += [-1 if cue.spans(host.text) else 1 for cue, host in pairs]
        edits = [(h, cue.put_in(h.text) or cue.taken_out(h.text)) for cue, h in pairs]
        scored = iter(model.predict([host.with_text(edit.text) for host, edit in edits if edit]))
        answers += [edit and next(scored) for _, edit in edits]
    labels = [x for x in survey.labels if all(row.knows(x) for row in survey.suggesting)]

    def table(found: list) -> np.ma.MaskedArray:
        rows = [[probability(x, each.probs) if each else np.nan for x in labels] for each in found]
        return np.ma.masked_invalid(rows)

    # Shape: (cues, hosts, labels).
    shifts = table(answers).reshape(len(cues), len(hosts), -1) - table(model.predict(hosts))
    effects = (shifts * np.reshape(signs, (len(cues), -1, 1))).mean(1).filled(0)
    candidates = []
    for cue, (_, rows), own in zip(cues, found, effects, strict=True):
        label, size = labels[own.argmax()], own.max() / _PHRASE_GAIN ** (cue.form == "phrase")
        if own.max() >= LEAST_EFFECT:
            candidates.append(_candidate(cue, label, size, rows))
    return _distinct(sorted(candidates, key=lambda each: -each.promise))


def patterns(survey: Survey) -> list[Candidate]:
    """Each pattern that the rows have, with the labels that lose most when it is taken out."""
    candidates = []
    for name in PATTERNS:
        cue = Cue(name)
        holders = [row for row in _of_each_label(survey) if cue.spans(row.text)]
        edits = [(r, edit) for r in holders[:_PATTERN_ROWS] if (edit := cue.taken_out(r.text))]
        answers = survey.model.predict([row.example.with_text(edit.text) for row, edit in edits])
        losses = defaultdict(list)
        for (row, _), after in zip(edits, answers, strict=True):
            if after:
                label = row.answer.label
                losses[label].append(row.probability(label) - probability(label, after.probs))
        for label in sorted(losses, key=lambda x: -sum(losses[x]))[:_PATTERN_LABELS]:
            texts = [row.text for row in holders if row.answer.gives(label)]
            instances = ["\n".join(s.of(text).strip() for s in cue.spans(text)) for text in texts]
            own = Cue(name, [each[:_INSTANCE] for each in instances])
            candidates.append(_candidate(own, label, fmean(losses[label]), holders))
    return candidates


def _candidate(cue: Cue, label: str, effect: float, rows: list[Scored]) -> Candidate:
    errors = sum(predicted == label for row in rows for _, predicted in row.errors)
    return Candidate(cue, label, effect * (len(rows) + _ERROR_WEIGHT * errors) ** 0.5, rows)


def _of_each_label(survey: Survey) -> list[Scored]:
    """The suggesting rows, with the model's answers in turn."""
    return list(roundrobin(*map_reduce(survey.suggesting, lambda row: row.answer.label).values()))


def _excerpt(text: str) -> str:
    words = word_spans(text[:2000])
    middle = words[max(0, (len(words) - _HOST_WORDS) // 2) :][:_HOST_WORDS]
    return Span(middle[0].start, middle[-1].end).of(text) if middle else text


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    taken: set[tuple[str, str]] = set()
    kept: list[Candidate] = []
    for each in candidates:
        text = each.cue.text.lower()
        words = {(each.label, word.of(text)) for word in word_spans(text)}
        if taken.isdisjoint(words) and not any(_are_one(each, other) for other in kept):
            taken |= words
            kept.append(each)
    return kept


def _are_one(a: Candidate, b: Candidate) -> bool:
    """Whether they are parts of one expression, as those of a hostname are."""
    if a.label != b.label or not 0.8 <= len(a.rows) / len(b.rows) <= 1.25:
        return False
    shared = [row for row in a.rows if row in b.rows]
    return len(shared) >= max(3, 0.8 * len(a.rows)) and all(
        any(
            _JOINT.fullmatch(row.text, min(x.end, y.end), max(x.start, y.start))
            for x, y in product(a.cue.spans(row.text), b.cue.spans(row.text))
        )
        for row in shared[:5]
    )
