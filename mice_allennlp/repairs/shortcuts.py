"""Which of an audit's cues a repair treats."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from more_itertools import unique_everseen
from msgspec.structs import replace
from scipy.stats import mannwhitneyu

from mice_allennlp.audits.candidate import words_of
from mice_allennlp.classifiers.prediction import Prediction
from mice_allennlp.explanation import probability
from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.probes.cue import Cue
from mice_allennlp.remedies.remove import without
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.identities import identity_terms, is_identity_term

# A judge calls many weak words shortcuts, and is wrong on some. So its word counts for a cue of
# this strength that the training rows tie to one label: it closes this much of the gap between the
# label's usual share and all, and its strength times the share of that label's rows is this much.
_LEAST_STRENGTH, _PURITY, _WEIGHT = 0.05, 0.75, 0.005
# A looser tie will do for a strong cue, if it is in this much more of one label's rows.
_STRONG, _GAP = 0.15, 0.25
# Headers and the like are in rows of every label, and need only be in this share of one's.
_COMMON = 0.1
# A cue in more of its label's rows is not checked: the rest may have members that were not found.
_MOST_SHARE = 0.3
# How often a row that lost the cue scores below one that never had it, and the test's level.
_AUC, _LEVEL = 0.75, 0.01
_LONGEST_INSTANCE = 500

Predict = Callable[[Sequence[Case]], list[Prediction]]


def is_clear(cue: CueFinding, sizes: Mapping[str, int]) -> bool:
    """`sizes` are the training rows of each label."""
    if cue.kind != "shortcut" or not cue.holds or cue.is_minor:
        return False
    if cue.basis == "identity":
        return True
    if cue.strength < _LEAST_STRENGTH:
        return False
    counts = cue.train_rows or {}
    if cue.basis == "metadata":
        return any(count >= _COMMON * sizes[label] for label, count in counts.items())
    return any(_is_tied(cue, label, sizes) for label in counts)


def _is_tied(cue: CueFinding, label: str, sizes: Mapping[str, int]) -> bool:
    counts, rival = cue.train_rows or {}, label.removeprefix("not ")
    if {rival, f"not {rival}"} <= sizes.keys():  # Each of several labels is a question of its own.
        sizes = {name: sizes[name] for name in (rival, f"not {rival}")}
    own, held, total = counts[label], sum(counts.get(x, 0) for x in sizes), sum(sizes.values())
    usual, cover = sizes[label] / total, own / sizes[label]
    is_pure = own / held - usual >= _PURITY * (1 - usual)
    gap = cover - (held - own) / max(1, total - sizes[label])
    return (is_pure and cue.strength * cover >= _WEIGHT) or (
        cue.strength >= _STRONG and gap >= _GAP
    )


def chosen(audit: AuditFindings, named: Sequence[str], rows: Sequence[Case]) -> list[CueFinding]:
    """
    The clear shortcuts, and all that the user has `named`. An audit may put a named cue in a family
    with others, which come along only if a judge has had its say on them.
    """
    own = {words_of(x): x for text in named for x in Cue(text.strip()).members}
    found = []
    for cue in audit.cues:
        members = cue.members or [cue.text]
        theirs = [own.pop(words_of(x)) for x in members if words_of(x) in own]
        is_judged = not theirs or (audit.tested.judged and len(theirs) < len(members))
        if is_judged and is_clear(cue, audit.tested.train_rows or {}):
            is_theirs = theirs and cue.basis != "identity"
            found.append(replace(cue, basis="user") if is_theirs else cue)
        elif theirs:
            found.append(_named(Cue.family(theirs), cue))
    for untested in map(Cue, own.values()):
        labels = Counter(row.gold[0] for row in rows if untested.spans(row.example.text))
        label = max(labels, key=labels.__getitem__, default=rows[0].gold[0])
        found.append(_named(untested, CueFinding(text="", label=label, kind=None, form="word")))
    return found


def dispensable(
    cues: Sequence[CueFinding], rows: Sequence[Case], predict: Predict
) -> list[CueFinding]:
    """
    A check on the judge. A shortcut comes on top of a row's evidence, so without it the row is like
    its label's others. A cue whose held-out `rows` have far less left was their evidence.
    """
    every = [Cue(cue.text) for cue in cues]

    def is_evidence(cue: CueFinding) -> bool:
        own, of_label = Cue(cue.text), [row for row in rows if cue.label in row.gold]
        has = [bool(own.spans(row.example.text)) for row in of_label]
        if cue.basis not in ("judge", "gold labels") or not 0 < sum(has) <= _MOST_SHARE * len(has):
            return False
        scores = [probability(cue.label, x.probs) for x in predict(without(every, of_label))]
        lost, others = ([p for p, x in zip(scores, has, strict=True) if x == y] for y in (1, 0))
        found = mannwhitneyu(others, lost, alternative="greater", method="asymptotic")
        return found.pvalue < _LEVEL and found.statistic >= _AUC * len(lost) * len(others)

    return [cue for cue in cues if not is_evidence(cue)]


def besides(cues: Sequence[CueFinding], treated: Sequence[CueFinding]) -> list[CueFinding]:
    """Those of the `cues` that have a member which was not treated."""
    known = {words_of(member) for cue in treated for member in Cue(cue.text).members}
    has_fellows = any(map(_is_of_identity, treated))
    return [
        cue
        for cue in cues
        if any(
            words_of(member) not in known and not (has_fellows and is_identity_term(member))
            for member in Cue(cue.text).members
        )
    ]


def left_alone(audit: AuditFindings, treated: Sequence[CueFinding]) -> list[CueFinding]:
    """The other cues that move the model, but for reasons and the pieces of a treated phrase."""
    suspects = [x for x in audit.cues if x.holds and not x.is_minor and x.kind != "reason"]
    phrases = [cue.text for cue in treated if cue.form != "pattern"]
    pieces = [x for x in suspects if not x.members and any(map(Cue(x.text).spans, phrases))]
    return [cue for cue in besides(suspects, treated) if cue not in pieces]


def _named(cue: Cue, finding: CueFinding) -> CueFinding:
    members = cue.members if cue.form == "family" else []
    return replace(
        finding, text=cue.text, form=cue.form, members=members, kind="shortcut", basis="user"
    )


def fellow_terms(
    cues: Sequence[CueFinding], spared: Sequence[str], rows: Sequence[Case]
) -> list[str]:
    """
    A model that holds one term for a group of people against a text does so with others, which the
    audited rows may lack. So one brings all that the training rows have, but those to be `spared`.
    """
    if not any(map(_is_of_identity, cues)):
        return []
    known = [Cue(text) for text in (*spared, *(cue.text for cue in cues))]
    terms = Counter(x.lower() for row in rows for x in identity_terms(row.example.text))
    return [x for x, _ in terms.most_common() if not any(cue.spans(x) for cue in known)]


def _is_of_identity(cue: CueFinding) -> bool:
    return cue.basis == "identity" and is_identity_term(Cue(cue.text).members[0])


def to_treat(cues: Sequence[CueFinding], fellows: Sequence[str], rows: Sequence[Case]) -> list[Cue]:
    """Each is put into a text as the training rows have it. Terms for groups make one family."""
    groups = [x for cue in cues if _is_of_identity(cue) for x in Cue(cue.text).members]
    texts, found = [row.example.text for row in rows], []
    for cue in (Cue(each.text) for each in cues if not _is_of_identity(each)):
        if cue.is_pattern:
            held = ("\n".join(span.of(text).strip() for span in cue.spans(text)) for text in texts)
            cue = Cue(cue.text, [each[:_LONGEST_INSTANCE] for each in held if each])
        found.append(cue.placed_as_in(text for text in texts if cue.spans(text)))
    if groups:
        family = Cue.family(unique_everseen([*groups, *fellows], str.lower))
        # Those that were found go in half the time. Among a hundred, each would be seen too seldom.
        family.instances = [*groups * max(1, len(fellows) // len(groups)), *fellows]
        found.append(family)
    return found
