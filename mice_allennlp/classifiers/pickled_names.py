"""A saved scikit-learn model holds only the names of the user's functions and classes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from mice_allennlp.classifiers.packages import is_included
from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError


@contextmanager
def finding_users_code(path: str) -> Iterator[None]:
    """What the saving script defined is saved as `__main__`'s. Included packages stand for it."""
    missing: list[str] = []

    def from_included(name: str) -> Any:
        for module in filter(is_included, list(sys.modules)):
            if name in vars(sys.modules[module]) and not name.startswith("__"):
                return vars(sys.modules[module])[name]
        missing.append(name)
        raise AttributeError(f"module '__main__' has no attribute '{name}'")

    try:
        with patch.dict(vars(sys.modules["__main__"]), __getattr__=from_included):
            yield
    except AttributeError as error:
        if not (missing and missing[-1] in str(error)):
            raise
        name = missing[-1]
        fix = either(
            "pass --include-package my_code.", f"in your program, run: from my_code import {name}"
        )
        raise MiceError(
            f'{path}: it needs "{name}" from the script that saved it, and does not hold its '
            f"code. Copy {name}, with all that it uses, to a file my_code.py in the current "
            f"folder, and {fix}"
        ) from error
    except ModuleNotFoundError as error:
        fix = either(f"pass --include-package {error.name}", "put that folder on sys.path")
        raise MiceError(
            f'{path}: it needs the module "{error.name}". If that is a library\'s, install the '
            "version that saved the model. If it is your own, run from the folder that holds it, "
            f"and {fix}."
        ) from error
