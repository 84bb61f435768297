"""Each command is a module with a `DESCRIPTION`, `add_arguments` and `run`, and quick to import."""

import argparse
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from mice_allennlp.common.version import VERSION

NAMES = ("mice", "mice-probe", "mice-compare", "mice-serve", "mice-report", "mice-evaluate")


def own_command() -> str | None:
    """The name under which this process was started, if it is one of ours."""
    program = Path(sys.argv[0] if sys.argv else "")
    if program.match("mice_allennlp/__main__.py"):
        return "mice"
    name = program.name.removesuffix(".exe")
    return name if name in NAMES else None


def add_arguments(name: str, parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", action="version", version=f"mice-allennlp {VERSION}")
    command(name).add_arguments(parser)


def command(name: str) -> Any:
    return import_module(f"{__name__}.{name.removeprefix('mice-')}")
