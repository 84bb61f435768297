"""The packages that the user includes. Only their code may be named by a model's files."""

import sys
from types import ModuleType

from allennlp.common.util import import_module_and_submodules

_included: set[str] = set()


def include_package(name: str) -> None:
    import_module_and_submodules(name)
    _included.add(name)


def is_included(module: str) -> bool:
    return any(f"{module}.".startswith(f"{name}.") for name in _included)


def included_modules() -> list[ModuleType]:
    return [module for name, module in list(sys.modules.items()) if is_included(name)]
