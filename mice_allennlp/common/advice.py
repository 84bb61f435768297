"""A message's fix, in the terms of whoever reads it: flags for a command, arguments for Python."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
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
_PYTHON = {"true": "True", "false": "False", "null": "None"}
_in_command = ContextVar("in_command", default=False)


@contextmanager
def on_the_command_line() -> Iterator[None]:
    token = _in_command.set(True)
    try:
        yield
    finally:
        _in_command.reset(token)


def in_a_command() -> bool:
    return _in_command.get()


def either(command: str, python: str) -> str:
    return command if in_a_command() else python


def option(key: str, value: Any) -> str:
    """What to pass to give the setting `key` this value."""
    setting = json.dumps({key: value}, ensure_ascii=False)
    words = shlex.join(map(str, value if isinstance(value, list) else [value]))
    flag = f"{_FLAGS[key]} {words}" if key in _FLAGS else f"-o {shlex.quote(setting)}"
    in_python = re.sub(
        r'"(?:\\.|[^"\\])*"|\w+', lambda word: _PYTHON.get(word[0], word[0]), setting
    )
    return either(flag, f"overrides={in_python}")
