"""Finding a key in a user's row, and the one that holds its gold label."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mice_allennlp.labels.names import fold

GOLD_KEYS = ("label", "gold_label", "answer", "labels")


def find_key(row: Iterable[str], names: Iterable[str]) -> str | None:
    """The row's own spelling of the first of `names` that it has."""
    spellings = {fold(key): key for key in row}
    return next(
        (n if n in row else spellings[fold(n)] for n in names if fold(n) in spellings), None
    )


def prodigy_answer(
    row: Mapping[str, Any], label_field: str | None, is_label: Callable[[str], Any]
) -> str | None:
    """In Prodigy's rows, `answer` says whether the annotator agreed with the label."""
    key = find_key(row, ["answer"])
    if key is None or fold(label_field) == "answer":
        return None
    answer = fold(row[key])
    is_gold = is_label(answer) and not find_key(row, ["label", "accept"])
    return answer if answer in ("accept", "reject", "ignore") and not is_gold else None


def label_key(row: Iterable[str], label_field: str | None, is_prodigy: bool) -> str | None:
    if label_field:
        return find_key(row, [label_field])
    prodigy_keys = ["accept", *(key for key in GOLD_KEYS if key != "answer")]
    return find_key(row, prodigy_keys if is_prodigy else GOLD_KEYS)
