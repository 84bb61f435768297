"""From a command's arguments to its settings and its run folder."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from allennlp.common.params import parse_overrides

from mice_allennlp.classifiers.packages import include_package
from mice_allennlp.commands.frame import Log
from mice_allennlp.components import Config
from mice_allennlp.config.keywords import SETTINGS, layers_of
from mice_allennlp.config.layers import merged, read_config
from mice_allennlp.config.resuming.stored_settings import settings_for
from mice_allennlp.config.settings import Settings
from mice_allennlp.messages.errors import MiceError, reported_as
from mice_allennlp.store.run_folder import RunFolder

_OF_A_SEARCH = ("editor", "fallback_editor", "searcher", "stage1", "train_data")


def settings_and_folder(
    args: argparse.Namespace, suffix: str = "", **own: Any
) -> tuple[Settings, RunFolder]:
    """
    The command's settings, with those of its `own` flags, over those that the folder stored.
    `suffix` ends the folder's default name.
    """
    given = given_settings(args) | own
    name = Path(args.data).name.removesuffix(".gz")
    folder = RunFolder(args.serialization_dir or Path("mice_runs", Path(name).stem + suffix))
    unused = () if "editor" in args else tuple(key for key in _OF_A_SEARCH if key not in args)
    settings = Settings.from_config(given) if args.force else settings_for(folder, given, unused)
    return replace(settings, replies=str(folder.replies)), folder


def given_settings(args: argparse.Namespace) -> Config:
    """Flags override `-o`, which overrides `--config`."""
    for package in args.packages:
        with reported_as(f"--include-package {package}: it does not import", "Check its name."):
            include_package(package)
    example = """Write it as -o '{"searcher.type": "paper"}'."""
    with reported_as("-o: it is not a JSON object", example):
        overrides = [dict(parse_overrides(each).items()) for each in args.overrides]
    flags = {k: v for k, v in vars(args).items() if k in SETTINGS and v is not None}
    for name, parse in (("describe", _described), ("labels", _labels), ("threshold", _threshold)):
        if name in flags:
            flags[name] = parse(flags[name])
    return merged(read_config(args.config) if args.config else {}, *overrides, *layers_of(flags))


def _described(given: list[str]) -> dict[str, str]:
    for each in given:
        if not all(part.strip() for part in each.partition("=")):
            raise MiceError(f"--describe {each}: write it as LABEL=WORDS, such as '0=negative'.")
    return {label.strip(): words.strip() for label, words in (x.split("=", 1) for x in given)}


def _labels(given: list[str]) -> list[str]:
    """As `a b c` or as `a,b,c`."""
    listed = given[0].split(",") if len(given) == 1 else given
    return [label.strip() for label in listed if label.strip()]


def _threshold(given: list[str]) -> float | dict[str, float]:
    pairs = [each.rpartition("=") for each in given]
    with reported_as("--threshold", "Give one number, or LABEL=NUMBER for each label."):
        levels = {label.strip(): float(number) for label, _, number in pairs}
        if "" in levels and len(given) > 1:
            raise ValueError("a number with no label stands beside others")
    return levels.get("", levels)


def sources_of_settings(args: argparse.Namespace, folder: RunFolder) -> list[str]:
    """The config and the packages. A run may be repeated from its own `config.json`."""
    is_read = args.config and not folder.owns(args.config)
    return [args.config, *args.packages] if is_read else args.packages


def execute(kind: str, run: Any, folder: RunFolder, args: argparse.Namespace, log: Log) -> None:
    inputs = [*run.inputs, *sources_of_settings(args, folder)]
    with folder.claimed(kind, inputs, args.force, args.packages):
        log.write_to(folder.log)
        folder.forget_replies(with_counts=args.force)
        run.run(folder, args.force)
