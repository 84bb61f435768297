"""The files and folders that a run reads, which no later command may overwrite."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from mice_allennlp.store.keys import named_paths


def input_paths(config: Mapping[str, Any], others: Iterable[str]) -> set[str]:
    """Absolute, of what `config` and `others` name. A module or a function stands for its file."""
    files = map(_file, (*named_paths(config), *others))
    return {os.path.realpath(file) for file in files if file}


def _file(name: str) -> str | None:
    path = os.path.expanduser(name)
    module = sys.modules.get(name.partition(":")[0])
    return path if os.path.exists(path) else getattr(module, "__file__", None)
