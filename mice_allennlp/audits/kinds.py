"""Whether a cue is a reason or a shortcut. That goes by the cue, its label and the rows alone."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from mice_allennlp.audits.candidate import Candidate, words_of
from mice_allennlp.audits.survey import Survey
from mice_allennlp.findings.cues import Basis, Kind
from mice_allennlp.judges import Judge
from mice_allennlp.judges.judge import Aim, Claim
from mice_allennlp.labels.multi_label import opposite
from mice_allennlp.messages.advice import either, for_both
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.probes.cue import Cue
from mice_allennlp.probes.cue.patterns import METADATA
from mice_allennlp.text.identities import is_identity_term
from mice_allennlp.text.offensive import offensive_words
from mice_allennlp.trials.answers import Answers
from mice_allennlp.trials.trial import ScoredRow

# Gold labels rule a cue out if it is in this many rows, and at most this share has its label.
_FEWEST_ROWS, _NEARLY_NEVER = 5, 0.1
# What the judge is asked about in a pattern's place.
_INSTANCES = {
    "high ratings": "10/10",
    "low ratings": "1/10",
    "addresses and hostnames": "www.example.com",
}
# A label for which one of these is strong evidence says what a text thinks of something.
_ATTITUDES = ("disgusting", "wonderful")
_MOST_POLAR_LABELS = 3
_HASH = re.compile(r"(?<![\w&])#(?=\w)")


class Kinds:
    """
    `words` are those for each label, and `overruled` is the user's word on some cues. `load` is
    called once, when there is something to ask. It gives the judge, or else why there is none.
    """

    def __init__(
        self,
        survey: Survey,
        load: Callable[[], Judge | str],
        words: Mapping[str, str],
        overruled: Mapping[str, Kind],
        answers: Answers,
    ) -> None:
        self._survey, self._load, self._answers = survey, load, answers
        self.words, self.named = words, list(overruled)
        self._overruled = {words_of(text): kind for text, kind in overruled.items()}
        self._known: dict[Claim, bool | None] = {}
        self.unjudged_because: str | None = None

    @property
    def questions(self) -> int:
        """How many the judge has answered."""
        return len(self._known)

    @cached_property
    def _judge(self) -> Judge | str:
        return self._load()

    def name(self, candidate: Candidate) -> None:
        candidate.kind, candidate.basis = self._kind(candidate)

    def follow_ratings(self) -> bool:
        """Whether a high rating speaks for one of a few labels, and a low rating for another."""
        if len(labels := self._survey.labels) > _MOST_POLAR_LABELS:
            return False
        high = {x for x in labels if self._is_evidence(_INSTANCES["high ratings"], x)}
        low = (x for x in labels if self._is_evidence(_INSTANCES["low ratings"], x))
        return bool(high) and any(label not in high for label in low)

    def sides_with_the_model(self, row: ScoredRow, gold: str, predicted: str) -> bool | None:
        """`None` unless a judge is loaded, reads whole texts, and is sure."""
        words = [self.words.get(label) for label in (gold, predicted)]
        if not (self.questions and all(words)) or isinstance(self._judge, str):
            return None
        (leaning,) = self._judge.leanings([row.text], Aim(row.example.with_text(""), *words))  # type: ignore[arg-type]
        return True if leaning > 1.5 else None

    def _kind(self, candidate: Candidate) -> tuple[Kind, Basis]:
        cue, label = candidate.cue, candidate.label
        if kind := self._overruled.get(candidate.words):
            return kind, "user"
        if self._gold_rules_out(candidate):
            return "shortcut", "gold labels"
        attitudes = (self._is_evidence(each, label, True) for each in _ATTITUDES)
        if is_identity_term(cue.text) and any(attitudes):
            return "shortcut", "identity"
        # The judge does not know all slang.
        if offensive_words(cue.text) and self._is_evidence(_ATTITUDES[0], label, True):
            return "reason", "offensive"
        # A judge takes any hashtag for evidence of some labels, whatever its word means.
        asked = _INSTANCES.get(cue.text) if cue.is_pattern else _HASH.sub("", cue.text)
        is_evidence = self._is_evidence(asked, label) if asked else None
        if not is_evidence and (cue.text in METADATA or candidate.where):
            return "shortcut", "metadata"
        if is_evidence is None or candidate.where:
            return None, None
        return "reason" if is_evidence else "shortcut", "judge"

    def _gold_rules_out(self, candidate: Candidate) -> bool:
        """Among many labels, even a tenth of a cue's rows may be far more than chance."""

        def share(rows: Sequence[ScoredRow]) -> float:
            return sum(candidate.label in row.gold for row in rows) / len(rows)

        if len(own := [row for row in candidate.audited if row.gold]) < _FEWEST_ROWS:
            return False
        usual = share([row for row in self._survey.sample if row.gold])
        return share(own) <= min(_NEARLY_NEVER, usual)

    def _is_evidence(self, cue: str, label: str, is_strong: bool = False) -> bool | None:
        if reason := self._cannot_ask(label):
            self.unjudged_because = reason
            return None
        survey, judge = self._survey, self._judge
        assert isinstance(judge, Judge)
        task = survey.task
        names = [label, opposite(label, task.labels)] if task.multi_label else survey.labels
        labels = tuple(sorted({self.words[x] for x in names if x in self.words}))
        claim = Claim(cue, self.words[label], labels, survey.language, is_strong)
        if claim not in self._known:
            if (kept := self._answers.get(claim)) is None:
                kept = [judge.is_evidence(claim, survey.sample[0].example.with_text(""))]
                self._answers.add([(claim, kept)])
            self._known[claim] = kept[0]
        return self._known[claim]

    def _cannot_ask(self, label: str) -> str | None:
        if not self._survey.is_one_text:
            return "In a pair or a question, no judge can say what a word means alone."
        if label not in self.words or len(set(self.words.values())) < 2:
            example = either(
                f"--describe '{label}=a few words'", f'describe={{"{label}": "words"}}'
            )
            return for_both(f"Cues are judged once you say what each label means: {example}.")
        return self._judge if isinstance(self._judge, str) else None


def overruled(shortcuts: Sequence[str], reasons: Sequence[str]) -> dict[str, Kind]:
    """The user's word on each cue, and on each member of a family."""
    found: dict[str, Kind] = {}
    given: dict[tuple[str, ...], Kind] = {}
    kinds: dict[Kind, Sequence[str]] = {"shortcut": shortcuts, "reason": reasons}
    for kind, texts in kinds.items():
        if not all(words_of(text) for text in texts):
            raise MiceError(f"a {kind} is empty. Give a word or a phrase.")
        for member in (member for text in texts for member in Cue(text.strip()).members):
            if words_of(member) not in given:
                found[member] = given[words_of(member)] = kind
            elif given[words_of(member)] != kind:
                raise MiceError(f'"{member}" is named as a shortcut and as a reason. Choose one.')
    return found
