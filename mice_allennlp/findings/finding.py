from msgspec import Struct

EXAMPLES = 3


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
