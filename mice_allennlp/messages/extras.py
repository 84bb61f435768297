"""Libraries that only some users need."""

from importlib import import_module
from typing import Any

from mice_allennlp.messages.errors import MiceError


def extra(module: str, name: str) -> Any:
    """Imports `module`, which our extra `name` installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MiceError(
            f"this needs {error.name}, which is not installed. In a clone of mice-allennlp, run: "
            f"pip install '.[{name}]'"
        ) from None
