"""
A message's fix, in the terms of whoever reads it: flags for a command, arguments for Python.

The code that words a message does not know its reader. So the text carries both wordings, and a
`MiceError`, `warn` or the command picks one.
"""

import json
import re
import shlex
from logging import Logger
from typing import Any

_FLAGS = {
    "task.field": "--field",
    "task.label_field": "--label-field",
    "classifier.predictor": "--predictor",
    "classifier.labels": "--labels",
    "classifier.threshold": "--threshold",
    "classifier.prompt": "--prompt",
    "classifier.endpoint": "--endpoint",
    "editor.endpoint": "--editor-endpoint",
    "language": "--language",
    "cuda_device": "--cuda-device",
    "row_timeout": "--row-timeout",
}
_KEYWORDS = {
    **{key: flag.removeprefix("--").replace("-", "_") for key, flag in _FLAGS.items()},
    "classifier.predictor": "predictor_name",
    "describe": "describe",
}
_PLAIN_LABEL = re.compile(r"[^\s,-](?:[^,]*[^\s,])?")
_PYTHON = {"true": "True", "false": "False", "null": "None"}
# Unicode sets these three code points aside for a program's own use.
_CHOICE = re.compile("\ufdd0([^\ufdd0-\ufdd2]*)\ufdd1([^\ufdd0-\ufdd2]*)\ufdd2")


def either(command: str, python: str) -> str:
    return f"\ufdd0{for_command(command)}\ufdd1{for_python(python)}\ufdd2"


def flag(name: str, value: str) -> list[str]:
    """Words that argparse reads as that value. It drops `--`, so that gets a space before it."""
    if value == "--":
        return [name, " --"]
    return [f"{name}={value}"] if value.startswith("-") else [name, value]


def flags(key: str, value: Any) -> list[str]:
    """The words of a command that give the setting `key` this value."""
    if key in _FLAGS and isinstance(value, list):
        labels = list(map(str, value))
        # The flag would take a dash for another flag, and split a lone label at its commas.
        if all(map(_PLAIN_LABEL.fullmatch, labels)):
            return [_FLAGS[key], *labels]
    elif key in _FLAGS and not isinstance(value, dict):
        return flag(_FLAGS[key], str(value))
    return ["-o", json.dumps({key: value}, ensure_ascii=False)]


def option(key: str, value: Any) -> str:
    """What to pass to give the setting `key` this value."""
    keyword = _KEYWORDS.get(key)
    as_json = json.dumps(value if keyword else {key: value}, ensure_ascii=False)
    in_python = re.sub(
        r'"(?:\\.|[^"\\])*"|\w+', lambda word: _PYTHON.get(word[0], word[0]), as_json
    )
    return either(shlex.join(flags(key, value)), f"{keyword or 'overrides'}={in_python}")


def for_command(message: str) -> str:
    return _CHOICE.sub(r"\1", message)


def for_python(message: str) -> str:
    return _CHOICE.sub(r"\2", message)


def for_both(message: str) -> str:
    """For a record, which either may read."""
    return _CHOICE.sub(lambda c: f"{c[1]} (in Python, {c[2]})" if c[2] else c[1], message)


def warn(logger: Logger, message: str, *values: Any) -> None:
    """`logger.warning`, for a message that gives advice."""
    text = message % values if values else message
    logger.warning("%s", for_python(text), extra={"wordings": text}, stacklevel=2)
