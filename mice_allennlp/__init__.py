"""
Minimal contrastive edits for text models. Importing this package registers everything.

The public interface is the `__all__` of `api.py`, which this package has too, and that of `tasks`,
`classifiers`, `maskers`, `editors`, `judges`, `searchers`, `probes`, `metrics`, `dataset_readers`
and `training`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mice_allennlp.commands import own_command
from mice_allennlp.common.garbage import not_collecting
from mice_allennlp.common.version import VERSION

__version__ = VERSION

# The model libraries take seconds to import, and our commands need none for help or for a report.
if TYPE_CHECKING or own_command() is None:
    with not_collecting():
        from mice_allennlp.api import *  # noqa: F403
        from mice_allennlp.api import __all__  # noqa: F401
else:

    def __getattr__(name: str) -> Any:
        if (
            name == "__all__"
            or name[0].isupper()
            or name in ("audit", "compare", "probe", "tune_editor")
        ):
            return getattr(import_module("mice_allennlp.api"), name)
        raise AttributeError(name)
