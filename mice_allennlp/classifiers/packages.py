"""The packages that the user includes. Only their code may be named by a model's files."""

import sys
from types import ModuleType

from allennlp.common.plugins import discover_plugins
from allennlp.common.util import import_module_and_submodules, push_python_path

from mice_allennlp.common.errors import reported_as

_included: set[str] = set()


def include_package(name: str) -> None:
    import_module_and_submodules(name)
    _included.add(name)


def import_own_plugins() -> None:
    """The user's plugins alone. allennlp-models takes seconds, and comes in with an archive."""
    with push_python_path("."):
        for name in discover_plugins():
            if name != "mice_allennlp":
                with reported_as(f"the plugin {name} does not import", "Check its name."):
                    import_module_and_submodules(name)


def is_included(module: str) -> bool:
    return any(f"{module}.".startswith(f"{name}.") for name in _included)


def included_modules() -> list[ModuleType]:
    return [module for name, module in list(sys.modules.items()) if is_included(name)]
