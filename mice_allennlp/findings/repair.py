"""The contents of `repair.json`, and what makes one model better than another."""

from typing import Literal

from msgspec import Struct

from mice_allennlp.explanation import FORMAT_VERSION
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.findings.performance import Paired, Performance

CONTROL = "control"
# The accuracy that a repair may cost on rows where the shortcuts do not pay.
_TOLERANCE = 0.01


class CueChange(Struct):
    """`effects` are before and after. `flips` are the rows whose label changes with the cue."""

    text: str
    effects: tuple[float, float]
    flips: Paired


class Gains(Struct):
    """
    A new model against the user's, on one part of the rows. `flips` are those that any cue changes.
    The accuracy is on the rows as they are, with the cues `taken_out`, and with them `spread`.
    """

    cues: list[CueChange]
    flips: Paired
    accuracy: Paired
    taken_out: Paired
    spread: Paired

    @property
    def merit(self) -> float:
        """The accuracy where the shortcuts do not pay, less what is left of them."""
        left = sum(max(abs(cue.effects[1]), cue.flips.after) for cue in self.cues)
        return (self.taken_out.after + self.spread.after) / 2 - left / max(1, len(self.cues))

    def shortfall(self, allows_chance: bool = False) -> str | None:
        """Why it does not beat the user's model. If it `allows_chance`, a loss must be clear."""
        if not self.cues:
            has_risen = self.accuracy.is_clear and self.accuracy.change > 0
            return None if has_risen else "it is not clearly more accurate"
        before, after = (sum(abs(cue.effects[i]) for cue in self.cues) for i in (0, 1))
        if not (self.flips.is_clear and self.flips.change < 0):
            return "the cues do not change clearly fewer labels"
        if after > before / 2:
            return "over half of the cues' effect is left"
        fair = self.taken_out, self.spread
        is_worse = sum(each.change for each in fair) / 2 < -_TOLERANCE
        if is_worse and (not allows_chance or any(x.is_clear and x.change < 0 for x in fair)):
            return "it is less accurate even where the cues do not pay"
        return None


class Attempt(Struct):
    """One remedy, measured on the rows that choose. `model` is its file's name."""

    remedy: str
    description: str
    model: str
    rows: int
    seconds: float
    gains: Gains


class Shown(Struct):
    """A row under both models, perhaps with words `put_in` or `taken_out`. `text` is its start."""

    index: int
    text: str
    gold: str
    before: str
    after: str
    put_in: str = ""
    taken_out: str = ""


class Proof(Struct):
    """On rows that neither found the cues nor chose the remedy."""

    gains: Gains
    performance: Performance
    fixed: list[Shown]
    broken: list[Shown]


class RowCounts(Struct, kw_only=True):
    choosing: int
    proving: int
    in_training: int
    unusable: int
    training: int
    unlabelled_training: int


class RepairFindings(Struct, kw_only=True):
    """docs/run-folder.md describes each field."""

    format_version: int = FORMAT_VERSION
    outcome: Literal["repaired", "rows only", "no shortcut", "no gain", "not proven"]
    model: str | None = None
    train_data: str | None = None
    remedy: str | None = None
    command: str | None = None
    cues: list[CueFinding]
    fellow_terms: list[str] = []
    left_alone: list[CueFinding] = []
    unjudged_because: str | None = None
    tried: list[Attempt] = []
    proof: Proof | None = None
    new_shortcuts: list[CueFinding] | None = None
    rows: RowCounts


def best(attempts: list[Attempt]) -> Attempt | None:
    """With no cue to treat, training for longer is no repair, and a remedy must beat that too."""
    good = [each for each in attempts if not each.gains.shortfall()]
    found = max(good, key=lambda each: each.gains.merit, default=None)
    return None if found and found.remedy == CONTROL and not found.gains.cues else found
