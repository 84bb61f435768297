"""Paths as a run folder holds them. It may be shared, so none of them is absolute."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

# It stands for the folders that are left out of a path.
ELSEWHERE = "..."
# Settings that are only ever text, however much they look like a path.
_TEXT = (
    *("protect", "only", "avoid", "describe", "labels", "label_map", "contrast_label"),
    *("prompt", "template", "text", "groups", "pairs"),
)
_FOLDERS = re.compile(
    r"""(?<![^\s"'(\[=])((?:[A-Za-z]:)?[/\\][^\s"'/\\]+)(?:[/\\][^\s"'/\\]+)*[/\\]"""
)


def shareable(path: str | os.PathLike, start: Path | None = None) -> str:
    """
    An absolute path as `./x` or `../x`, from `start` or else the working folder; or as `~/x`, where
    the way would spell out the home folder. Any other name stays, but cannot be taken for a flag.
    """
    name = os.fspath(path)
    if not os.path.isabs(name):
        return f"./{name}" if name.startswith("-") else name
    real, home = Path(name).parent.resolve() / Path(name).name, Path.home().resolve()
    start = (start or Path()).resolve()
    if real.is_relative_to(home) and not (start.is_relative_to(home) or real.is_relative_to(start)):
        return f"~/{real.relative_to(home).as_posix()}"
    if real.drive != start.drive:
        return f"{ELSEWHERE}/{real.name}"
    way = Path(os.path.relpath(real, start)).as_posix()
    return way if way.startswith("../") else f"./{way}"


def located(name: str, near: Path) -> str:
    """
    A path that `shareable` gave a run, for a command in another working folder. A run's folder
    mostly lies below the one that it was started in, so the folders above `near` are tried.
    """
    if not name.startswith(("./", "../")) or os.path.exists(name):
        return name
    found = (os.path.normpath(folder / name) for folder in near.resolve().parents)
    return next(map(shareable, filter(os.path.exists, found)), name)


def shareable_config(config: Any) -> Any:
    """Settings, with each absolute path made `shareable`."""
    return with_paths(config, lambda x: shareable(x) if is_absolute_path(x) else x)


def is_absolute_path(text: str) -> bool:
    """Its file need not exist yet, but its first folder must."""
    first = Path(text).parts[:2]
    return os.path.isabs(text) and len(first) == 2 and os.path.exists(Path(*first))


def with_paths(config: Any, change: Callable[[str], Any]) -> Any:
    """Changes each setting that may be a path. A model's name at an endpoint is none."""
    if isinstance(config, Mapping):
        kept = (*_TEXT, "path") if config.get("endpoint") else _TEXT
        return {k: v if k in kept else with_paths(v, change) for k, v in config.items()}
    if isinstance(config, list):
        return [with_paths(each, change) for each in config]
    return change(config) if isinstance(config, str) else config


def without_folders(text: str) -> str:
    """For a log or an error's text: each file by its name in its package or the working folder."""
    known = {**dict.fromkeys(sys.path, ELSEWHERE), str(Path.home()): "~", os.getcwd(): "."}
    for folder in sorted(filter(is_absolute_path, known), key=len, reverse=True):
        whole = rf"(?<![\w./~-]){re.escape(folder)}(?:([/\\])|(?![\w.-]))"
        text = re.sub(whole, rf"{known[folder]}\1", text)
    return _FOLDERS.sub(lambda m: f"{ELSEWHERE}/" if is_absolute_path(m[1]) else m[0], text)


def without_far_folders(command: str) -> str:
    """A way that climbs from the working folder to the root spells out an absolute path."""
    climb = r"\.\./" * max(1, len(Path.cwd().parts) - 1)
    quoted, bare = rf"""(?<=['"]){climb}[^'"]*/""", rf"(?<!\S){climb}\S*/"
    return re.sub(f"{quoted}|{bare}", f"{ELSEWHERE}/", command)
