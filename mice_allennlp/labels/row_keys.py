"""Finding a key in a user's row, and the one that holds its gold label."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from mice_allennlp.labels.names import fold

GOLD_KEYS = ("label", "gold_label", "answer", "labels")
_OF_PRODIGY = ("accept", "label", "gold_label", "labels")


def find_key(row: Iterable[str], names: Iterable[str]) -> str | None:
    """The row's own spelling of the first of `names` that it has."""
    spellings = {fold(key): key for key in row}
    return next(
        (n if n in row else spellings[fold(n)] for n in names if fold(n) in spellings), None
    )


class GoldKey(NamedTuple):
    """In Prodigy's rows, the `answer` says whether the annotator agreed with the label."""

    key: str | None
    answer: str | None

    @classmethod
    def of(
        cls, row: Mapping[str, Any], label_field: str | None, is_label: Callable[[str], Any]
    ) -> "GoldKey":
        key = None if fold(label_field) == "answer" else find_key(row, ["answer"])
        answer = fold(row[key]) if key else ""
        is_prodigy = answer in ("accept", "reject", "ignore") and (
            find_key(row, ["label", "accept"]) or not is_label(answer)
        )
        names = [label_field] if label_field else _OF_PRODIGY if is_prodigy else GOLD_KEYS
        return cls(find_key(row, names), answer if is_prodigy else None)

    @property
    def is_rejected(self) -> bool:
        return self.answer in ("reject", "ignore")
