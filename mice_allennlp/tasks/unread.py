"""Telling the user of a text that the predictor does not get, and of labels that go unread."""

import logging
from typing import Any

from mice_allennlp.labels.cells import is_choices
from mice_allennlp.labels.names import fold
from mice_allennlp.labels.row_keys import GOLD_KEYS, find_key
from mice_allennlp.messages.advice import option, warn
from mice_allennlp.tasks.task import Example, Row, Task

logger = logging.getLogger(__name__)

_NO_TEXTS = ("id", "protect", "only", "contrast_label", *GOLD_KEYS)


class UnreadTexts:
    """Each key gets one notice."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def notice(self, row: Row, example: Example, task: Task) -> None:
        given = example.all_inputs.values()
        has_label = task.label_field or find_key(row, GOLD_KEYS)
        for key, value in row.items():
            is_known = fold(key) in (*_NO_TEXTS, fold(task.label_field)) or key in self._told
            if is_known or not isinstance(value, (str, dict)) or value in given:
                continue
            if not has_label and _names_labels(value, task):
                self._told.add(key)
                fix = option("task.label_field", key)
                warn(logger, 'If "%s" holds the gold labels, pass %s.', key, fix)
            elif _is_text(value) and not is_choices(value):
                self._told.add(key)
                pair = option("task", {"type": "text_pair", "keys": [key, example.field]})
                warn(
                    logger,
                    'The predictor does not get the text under "%s". "%s" is the one edited.%s',
                    key,
                    example.field,
                    f" If it takes both, pass {pair}." if len(example.all_inputs) == 1 else "",
                )


def _names_labels(value: Any, task: Task) -> bool:
    """In words. Any column may hold a 0 or a 1."""
    return is_choices(value) or (not fold(value).isdigit() and bool(task.match(value, task.labels)))


def _is_text(value: Any) -> bool:
    """Three words; or as many letters, in a script that may have no spaces."""
    if not isinstance(value, str):
        return False
    return len(value.split(maxsplit=3)) >= 3 or sum(c >= "\u0e00" for c in value[:40]) >= 6
