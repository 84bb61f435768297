"""Each command is a module with a `DESCRIPTION`, `add_arguments` and `run`, and quick to import."""

from importlib import import_module
from typing import Any

# setup.py reads these, so this file imports nothing of the package.
NAMES = (
    "mice",
    "mice-audit",
    "mice-repair",
    "mice-probe",
    "mice-compare",
    "mice-serve",
    "mice-report",
    "mice-evaluate",
)


def command(name: str) -> Any:
    return import_module(f"{__name__}.{name.removeprefix('mice-')}")
