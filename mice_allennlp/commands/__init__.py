"""Each command is a module with a `DESCRIPTION`, `add_arguments` and `run`, and quick to import."""

import argparse
from importlib import import_module
from typing import Any

from mice_allennlp.common.version import VERSION

NAMES = (
    "mice",
    "mice-audit",
    "mice-probe",
    "mice-compare",
    "mice-serve",
    "mice-report",
    "mice-evaluate",
)


def add_arguments(name: str, parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", action="version", version=f"mice-allennlp {VERSION}")
    command(name).add_arguments(parser)


def command(name: str) -> Any:
    return import_module(f"{__name__}.{name.removeprefix('mice-')}")
