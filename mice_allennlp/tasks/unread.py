"""Telling the user of a text in a row that the predictor does not get."""

import logging
from typing import Any

from mice_allennlp.labels.names import fold
from mice_allennlp.labels.row_keys import GOLD_KEYS
from mice_allennlp.messages.advice import option, warn
from mice_allennlp.tasks.task import Example, Row, Task

logger = logging.getLogger(__name__)

_NO_TEXTS = ("id", "protect", "only", "contrast_label", *GOLD_KEYS)


class UnreadTexts:
    """Each key gets one notice."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def notice(self, row: Row, example: Example, task: Task) -> None:
        for key, value in row.items():
            is_known = fold(key) in (*_NO_TEXTS, fold(task.label_field)) or key in self._told
            if not is_known and _is_text(value) and value not in example.inputs.values():
                self._told.add(key)
                pair = option("task", {"type": "text_pair", "keys": [key, example.field]})
                warn(
                    logger,
                    'The predictor does not get the text under "%s". "%s" is the one edited.%s',
                    key,
                    example.field,
                    f" If it takes both, pass {pair}." if len(example.inputs) == 1 else "",
                )


def _is_text(value: Any) -> bool:
    """Three words; or as many letters, in a script that may have no spaces."""
    if not isinstance(value, str):
        return False
    return len(value.split(maxsplit=3)) >= 3 or sum(c >= "\u0e00" for c in value[:40]) >= 6
