from typing import NamedTuple

from msgspec import Struct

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
