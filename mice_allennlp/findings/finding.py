"""What every finding of an audit has, and the base of those that a single file can add."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct
from typing_extensions import Self

from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.worst import Worst

EXAMPLES = 3
# The failure rate that a test allows, by what the label should do.
LIMITS = {"stay": 0.05, "move": 0.5}


class Gate(NamedTuple):
    """A finding's test, whichever the model and the rows. `limit` is for `--fail-above`."""

    command: str
    options: list[str]
    name: str
    limit: float


class Finding(Struct, kw_only=True):
    """
    docs/run-folder.md describes each field of each kind. A field that `audit.json` did not always
    have has a default, so that every stored audit opens.
    """

    examples: list[int] = []
    records: tuple[int, int] = (0, 0)
    command: str | None = None

    @property
    def lines(self) -> list[int]:
        """Of `edits.jsonl`, the clearest first."""
        return list(dict.fromkeys([*self.examples, *range(*self.records)]))


class Measure(Finding, kw_only=True):
    """
    A kind of finding that its own records settle. To define a subclass is to add it to every audit:
    to `audit.json` under its `key`, to the report, to the check and to a replay. There, `first` has
    the first model's value of the field that `figure` names.

    A subclass needs those two, its fields, `groups`, `of` and `sentence`.
    """

    key: ClassVar[str]
    figure: ClassVar[str]
    kinds: ClassVar[dict[str, Any]] = {}

    is_finding: bool
    first: dict[str, Any] | None = None

    def __init_subclass__(cls) -> None:
        Measure.kinds = dict(sorted({**Measure.kinds, cls.key: cls}.items()))

    @classmethod
    def groups(cls, records: Sequence[Explanation]) -> Iterable[list[Explanation]]:
        """Among all of an audit's trials, those of each finding, the clearest first."""
        return ()

    @classmethod
    def of(cls, records: Sequence[Explanation]) -> Self:
        raise NotImplementedError

    def again(self, records: Sequence[Explanation]) -> Self:
        """From its records with a second model's scores."""
        return self.of(records)

    def sentence(self) -> str:
        raise NotImplementedError

    def worst(self) -> Worst | None:
        """The rate that `--fail-above` tests, if this kind counts there."""
        return None

    def gate(self, measures: Sequence["Measure"]) -> Gate | None:
        """Its own test, given all of the audit's `measures`."""
        return None

    @property
    def rate(self) -> float:
        return worst.rate if (worst := self.worst()) else 0.0
