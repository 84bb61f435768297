"""Digests of models and of code, which count by what they hold and not by where they lie."""

import ast
import hashlib
import inspect
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache

from mice_allennlp.files.archives import is_url, local_path

# What people keep beside a model, and no model reads.
_NOTES = (".md", ".log", ".csv", ".tsv", ".jsonl", ".html", ".png", ".ipynb", ".xlsx", ".parquet")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def model_digest(location: str) -> str:
    path = local_path(location) if is_url(location) else Path(location).expanduser()
    if not path.exists():
        config = downloaded(location, "config.json")  # A hub's model counts by its commit.
        return f"{location}@{config.parent.name}" if config else location
    if not path.is_dir():
        return bytes_digest([path])
    files = folder_files(path)
    if (path / "config.json").is_file():
        places = (path, path / "vocabulary")
        files = [file for file in files if file.parent in places and file.suffix not in _NOTES]
    return bytes_digest(files)


def folder_files(path: Path) -> list[Path]:
    """Less logs, hidden files and run folders."""
    runs = {file.parent for name in ("run.json", ".lock") for file in path.rglob(name)} - {path}
    return [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file()
        and file.suffix != ".log"
        and runs.isdisjoint(file.parents)
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]


def code_digest(module: str) -> str | None:
    """Of a module's statements, so that comments and layout do not count."""
    try:
        return digest(ast.unparse(ast.parse(inspect.getsource(sys.modules[module]))))
    except (KeyError, OSError, TypeError):  # It has no source file.
        return None


def bytes_digest(files: Iterable[Path]) -> str:
    found = hashlib.sha256()
    for file in files:
        with file.open("rb") as opened:
            while block := opened.read(2**20):
                found.update(block)
    return found.hexdigest()[:16]


def downloaded(name: str, file: str) -> Path | None:
    """That file of the hub's model, in the latest revision that this machine has heard of."""
    try:
        cached = try_to_load_from_cache(name, file)
    except ValueError:  # It is no hub name: a function's, say.
        return None
    return Path(cached) if isinstance(cached, str) else None
