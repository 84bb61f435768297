"""The packages that the user includes. Only their code may be named by a model's files."""

import sys

from allennlp.common.plugins import discover_plugins
from allennlp.common.util import import_module_and_submodules, push_python_path

from mice_allennlp.messages.errors import reported_as

_MARK = "__included_for_mice__"


def include_package(name: str) -> None:
    import_module_and_submodules(name)
    setattr(sys.modules[name], _MARK, True)


def import_own_plugins() -> None:
    """The user's plugins alone. allennlp-models takes seconds, and comes in with an archive."""
    with push_python_path("."):
        for name in discover_plugins():
            if name != "mice_allennlp":
                with reported_as(f"the plugin {name} does not import", "Check its name."):
                    import_module_and_submodules(name)


def is_included(module: str) -> bool:
    """It, or a package that holds it. `getattr` would make a lazy module import more."""
    is_marked = _MARK in getattr(sys.modules.get(module), "__dict__", ())
    return is_marked or ("." in module and is_included(module.rpartition(".")[0]))
