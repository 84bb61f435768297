"""What a judge of meaning, which never sees the predictor, makes of cues and of gold labels."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from statistics import fmean, median

from mice_allennlp.audits.screening import Candidate
from mice_allennlp.audits.survey import Scored
from mice_allennlp.judges import Judge
from mice_allennlp.judges.judge import Aim
from mice_allennlp.labels.multi_label import NOT
from mice_allennlp.probes.cue.patterns import METADATA
from mice_allennlp.reports.progress import tracked
from mice_allennlp.text.edits import Change, Edit

# A judge leans somewhere on any text, so a cue is compared with words that mean nothing.
_IDLE_WORDS = ("thing", "Smith", "blorft")
_REASON, _RIVALS = 0.75, 3
# The log-odds by which a judge is sure of a whole row.
_SURE = 1.5
_POLAR = re.compile(r"(?i)\b(?:pos|neg|positive|negative|good|bad|stars?)\b")


class Meaning:
    """`words` are those for each label. `load` is called once, when there is something to ask."""

    def __init__(self, load: Callable[[], Judge | None], words: Mapping[str, str]) -> None:
        self._load, self._words, self.was_asked = load, words, False
        self.is_sentiment = any(map(_POLAR.search, words.values()))

    @cached_property
    def _judge(self) -> Judge | None:
        judge = self._load()
        self.was_asked = judge is not None
        return judge

    def name_kinds(self, candidates: Sequence[Candidate]) -> None:
        """
        A cue is a reason if it speaks for its label, and a shortcut if it is metadata. If it is
        both, its kind is open.

        That the judge sees nothing in a cue may also mean that it does not know the word, as is
        common with topics. So outside sentiment, such a cue is a shortcut only if the judge knows
        most of the other cues of its label.
        """
        opinions = [self._opinion(each) for each in tracked("Judging cues", candidates)]
        known: dict[str, list[bool]] = defaultdict(list)
        for each, opinion in zip(candidates, opinions, strict=True):
            if each.cue.text in METADATA or each.where():
                each.kind = None if opinion == "reason" else "shortcut"
            else:
                each.kind = "reason" if opinion == "reason" else None
                known[each.label] += [opinion == "reason"] * (not each.cue.is_pattern)
        for each, opinion in zip(candidates, opinions, strict=True):
            if opinion == "idle" and not each.kind:
                others = sum(known[each.label]) / max(1, len(known[each.label]) - 1)
                each.kind = "shortcut" if self.is_sentiment or others > 2 / 3 else None

    def sides_with_the_model(self, row: Scored, gold: str, predicted: str) -> bool | None:
        """`None` if it cannot tell."""
        if not (aim := self._aim(row, gold, predicted)) or not self._judge:
            return None
        (leaning,) = self._judge.leanings([row.text], aim)
        return leaning > 0 if abs(leaning) > _SURE else None

    def _opinion(self, candidate: Candidate) -> str | None:
        """`reason`, `idle`, or `None`. Close labels share their words, so any rival will do."""
        cue, label, row = candidate.cue, candidate.label, candidate.rows[0]
        if cue.is_pattern and not cue.text.endswith("ratings"):
            return None
        rivals = [x for x in row.example.labels if x != label][:_RIVALS]
        if row.answer.head.thresholds:
            rivals = [NOT + label if label in row.example.labels else label.removeprefix(NOT)]
        aims = [aim for rival in rivals if (aim := self._aim(row, rival, label))]
        if not aims or not self._judge:
            return None
        edits = [Edit(word, (Change(0, len(word), cue.instances[0]),)) for word in _IDLE_WORDS]
        idle = []
        for aim in aims:
            scores = self._judge.score(edits, aim)
            if median(scores) >= _REASON:
                return "reason"
            answers = zip(scores, self._judge.can_tell(edits, aim), strict=True)
            idle += [is_sure and score < self._judge.threshold for score, is_sure in answers]
        return "idle" if fmean(idle) > (0 if self.is_sentiment else 0.5) else None

    def _aim(self, row: Scored, away_from: str, toward: str) -> Aim | None:
        """In a pair or a question, what a word means depends on the other inputs."""
        words = [self._words.get(label) for label in (away_from, toward)]
        if len(row.example.inputs) > 1 or not all(words) or words[0] == words[1]:
            return None
        return Aim(row.example.with_text(""), *words)  # type: ignore[arg-type]
