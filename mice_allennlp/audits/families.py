"""Cues that act as one: they push toward the same label, and are alike in meaning."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from more_itertools import map_reduce, roundrobin, unique_everseen
from scipy.cluster.hierarchy import fcluster, linkage

from mice_allennlp.audits.candidate import Candidate, words_of
from mice_allennlp.engines.encoder import Encoder
from mice_allennlp.probes.cue import Cue
from mice_allennlp.text.identities import is_identity_term

# The mean cosine between two groups of cues that are one family.
_ALIKE = 0.25
# Few set phrases move a model, so two that move it alike need be less close.
_BOTH_PHRASES = 0.12
# A member does at least this share of what the family's first does.
_LEAST_SHARE = 0.25
_MOST_MEMBERS, _COMMON_WORDS = 30, 150


class Likeness:
    """
    Any two short texts are somewhat alike to an encoder. So each vector is taken less the mean of
    the commonest words of the `texts`. `load` gives the encoder, if there is one.
    """

    def __init__(self, load: Callable[[], Encoder | None], texts: Iterable[str]) -> None:
        self._load, self._texts = load, texts
        self._known: dict[str, np.ndarray] = {}

    @cached_property
    def _encoder(self) -> Encoder | None:
        return self._load()

    @cached_property
    def _centre(self) -> np.ndarray:
        assert self._encoder
        counts = Counter(word for text in self._texts for word in words_of(text[:300]))
        return self._encoder.vectors([w for w, _ in counts.most_common(_COMMON_WORDS)]).mean(0)

    def vectors(self, texts: Sequence[str]) -> np.ndarray | None:
        if not (texts and self._encoder):
            return None
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            centred = self._encoder.vectors(new) - self._centre
            unit = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
            self._known.update(zip(new, unit, strict=True))
        return np.array([self._known[text] for text in texts])


def groups(candidates: Sequence[Candidate], likeness: Likeness) -> list[list[Candidate]]:
    """Each is of one label and one kind. The most promising come first, as do their members."""

    def key(each: Candidate) -> tuple:
        return each.label, each.kind == "reason", is_identity_term(each.cue.text)

    found = []
    for (*_, are_identities), own in map_reduce(candidates, key).items():
        for cluster in [own] if are_identities else _clusters(own, likeness):
            found += [family for group in _by_kind(cluster) for family in _by_strength(group)]
    return sorted(found, key=lambda members: -joined(members).promise)


def joined(members: Sequence[Candidate]) -> Candidate:
    """One candidate for them all."""
    if len(members) == 1:
        return members[0]
    reach = sum(each.reach for each in members)
    first = next((each for each in members if each.kind), members[0])
    family = Cue.family(each.cue.text for each in members)
    holders = list(unique_everseen(roundrobin(*(each.holders for each in members))))
    return Candidate(
        family.placed_as_in(row.example.text for row in holders),
        first.label,
        sum(each.strength * each.reach for each in members) / (reach or 1),
        reach,
        holders,
        kind=first.kind,
        basis=first.basis,
    )


def _clusters(candidates: list[Candidate], likeness: Likeness) -> Iterable[list[Candidate]]:
    vectors = likeness.vectors([each.cue.text for each in candidates])
    if vectors is None or len(candidates) == 1:
        return [[each] for each in candidates]
    is_phrase = np.array([len(each.words) > 1 for each in candidates])
    alike = vectors @ vectors.T + _BOTH_PHRASES * np.outer(is_phrase, is_phrase)
    distances = (1 - alike)[np.triu_indices(len(vectors), 1)].clip(0)
    numbers = fcluster(linkage(distances, "average"), 1 - _ALIKE, "distance")
    return map_reduce(
        zip(numbers, candidates, strict=True), lambda x: x[0], lambda x: x[1]
    ).values()


def _by_kind(cluster: list[Candidate]) -> Iterable[list[Candidate]]:
    """Members of no kind stay with the others, if most of the cluster has one."""
    is_mostly_judged = 2 * sum(each.kind is not None for each in cluster) > len(cluster)
    return [cluster] if is_mostly_judged else map_reduce(cluster, lambda each: each.kind).values()


def _by_strength(group: list[Candidate]) -> Iterator[list[Candidate]]:
    """A weak member would hide the effect of the rest. A phrase around a member adds nothing."""
    rest = [x for x in group if x.basis == "user" or not any(y.is_part_of(x) for y in group)]
    rest.sort(key=lambda each: -each.promise)
    while rest:
        strong = (x for x in rest[1:] if x.strength >= _LEAST_SHARE * rest[0].strength)
        yield (family := [rest[0], *strong][:_MOST_MEMBERS])
        rest = [each for each in rest if each not in family]
