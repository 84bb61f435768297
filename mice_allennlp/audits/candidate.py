from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mice_allennlp.audits.phrases import key_of
from mice_allennlp.findings.cues import Basis, Kind
from mice_allennlp.probes.cue import Cue
from mice_allennlp.probes.cue.patterns import METADATA, PATTERNS
from mice_allennlp.tasks.case import Case
from mice_allennlp.text.languages import stop_words
from mice_allennlp.text.words import word_spans
from mice_allennlp.trials.trial import ScoredRow

# A function word that does less than this is ordinary. One that does more is told like any cue.
_STRONG = 0.2


@dataclass(eq=False)
class Candidate:
    """
    A cue that has yet to be tested. `strength` is from a few trials, and `reach` is in audited
    rows. `holders` are the rows of the samples that have it, which are the same for every model.
    """

    cue: Cue
    label: str
    strength: float
    reach: float
    holders: Sequence[Case]
    is_function_word: bool = False
    kind: Kind = None
    basis: Basis = None

    @property
    def promise(self) -> float:
        return self.strength * self.reach**0.5

    @cached_property
    def words(self) -> tuple[str, ...]:
        return words_of(self.cue.text)

    @cached_property
    def audited(self) -> list[ScoredRow]:
        return [row for row in self.holders if isinstance(row, ScoredRow)]

    @cached_property
    def where(self) -> str | None:
        """The kind of metadata that a word mostly stands in, if there is one."""
        places: Counter[str | None] = Counter()
        for text in (row.example.text for row in self.holders[:20] if not self.cue.is_pattern):
            parts = [(name, span) for name in METADATA for span in PATTERNS[name](text)]
            own = self.cue.spans(text)
            for span in own:
                inside = next((name for name, part in parts if part.overlaps(span)), None)
                places[inside] += 1 / len(own)  # type: ignore[assignment]
        if places.pop(None, 0) >= places.total():
            return None
        return places.most_common(1)[0][0]

    def is_part_of(self, other: "Candidate") -> bool:
        is_shorter = self.label == other.label and len(self.cue.text) < len(other.cue.text)
        return is_shorter and bool(self.cue.spans(other.cue.text))

    def is_minor(self, strength: float) -> bool:
        """Whether it is a function word with a small effect, which the user has not named."""
        return self.is_function_word and strength < _STRONG and self.basis != "user"


def is_function_word(text: str, language: str) -> bool:
    """Or two of them, or a mark."""
    is_mark, words = len(text) == 1 and text.isascii(), words_of(text)
    return is_mark or (len(words) <= 2 and set(words) <= stop_words(language))


def words_of(text: str) -> tuple[str, ...]:
    """In folded form, and without the marks between them, unless it has only marks."""
    units = [key_of(span.of(text)) for span in word_spans(text)]
    return tuple([each for each in units if each[0].isalnum()] or units)
