"""The files and folders that a run reads, which no later command may overwrite."""

import os
import sys
from collections.abc import Iterable

from mice_allennlp.common.components import Config
from mice_allennlp.jobs.resuming.fingerprints import MODEL_KEYS, flat


def input_paths(config: Config, others: Iterable[str]) -> set[str]:
    """Absolute, of what `config` and `others` name. A module or a function stands for its file."""
    keys = (*MODEL_KEYS, "train_data")
    named = [v for k, v in flat(config) if isinstance(v, str) and k.rpartition(".")[2] in keys]
    files = (_file(name) for name in (*named, *others))
    return {os.path.realpath(file) for file in files if file}


def _file(name: str) -> str | None:
    path = os.path.expanduser(name)
    module = sys.modules.get(name.partition(":")[0])
    return path if os.path.exists(path) else getattr(module, "__file__", None)
