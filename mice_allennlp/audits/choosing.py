"""Which candidates get a judge's time, and which of those get a test."""

from collections.abc import Sequence
from itertools import compress

from mice_allennlp.audits.candidate import Candidate
from mice_allennlp.audits.families import Likeness, groups, joined
from mice_allennlp.audits.kinds import Kinds
from mice_allennlp.reports.progress import Progress

# For each cue that is tested: how many are judged on their own promise, and the most questions.
_ALONE, _QUESTIONS = 1.5, 2.5
# A cue that is this close to its label's words is most likely a reason.
_LIKE_ITS_LABEL = 0.3


def chosen(
    candidates: Sequence[Candidate], kinds: Kinds, likeness: Likeness, count: int
) -> list[Candidate]:
    """
    The `count` most promising cues and families, each with its kind. Reasons get a quarter of the
    places, and any that are left over. The user's own cues need no place.
    """
    sure = [x for x in candidates if x.cue.is_pattern or x.cue.text in kinds.named]
    for each in sure:
        kinds.name(each)
    judged = sure + _judged([x for x in candidates if x not in sure], kinds, likeness, count)
    alone = [each for each in judged if each.cue.is_pattern or each.is_minor(each.strength)]
    families = groups([each for each in judged if each not in alone], likeness)
    named = [joined(x) for x in families if any(each.basis == "user" for each in x)]
    named += [each for each in alone if each.basis == "user"]
    found = [*alone, *(joined(x) for x in families if all(each.basis != "user" for each in x))]
    found.sort(key=lambda each: -each.promise)
    first = [each for each in found if each.cue.is_pattern][: count // 3]
    surplus = [each for each in found if each.kind == "reason"][max(1, count // 4) :]
    rest = [each for each in found if each not in surplus]
    return list(dict.fromkeys([*named, *list(dict.fromkeys(first + rest + surplus))[:count]]))


def _judged(
    candidates: Sequence[Candidate], kinds: Kinds, likeness: Likeness, count: int
) -> list[Candidate]:
    """
    Names the kinds of the most promising. Then come the relatives of those that are no reasons,
    since a family may decide much though each of its members is rare.
    """
    minor = [each for each in candidates if each.is_minor(each.strength)]
    others = [each for each in candidates if each not in minor]
    obvious = _like_their_labels(others, kinds, likeness)
    families, few = groups(others, likeness), max(1, count // 5)
    passed_over = {*minor[few:], *obvious[2 * few :]}
    first = [each for each in candidates if each not in passed_over][: int(_ALONE * count)]
    found = dict.fromkeys([*first, *(members[0] for members in families[:few])])
    with Progress(most := int(_QUESTIONS * count), step="Judging cues") as progress:
        for each in found:
            kinds.name(each)
            progress.show([])
        for members in families:
            for each in members:
                known = [member.kind == "reason" for member in members if member in found]
                if each not in found and 2 * sum(known) < len(known) and kinds.questions < most:
                    kinds.name(each)
                    found[each] = None
                    progress.show([])
    return list(found)


def _like_their_labels(
    candidates: Sequence[Candidate], kinds: Kinds, likeness: Likeness
) -> list[Candidate]:
    own = [each for each in candidates if each.label in kinds.words]
    cues = likeness.vectors([each.cue.text for each in own])
    labels = likeness.vectors([kinds.words[each.label] for each in own])
    if cues is None or labels is None:
        return []
    return list(compress(own, (cues * labels).sum(1) > _LIKE_ITS_LABEL))
