"""The arguments that commands share, and the settings that flags stand for."""

import argparse
from typing import Any

from mice_allennlp.explanation import CONTRASTS, FINDS, METHODS

# An argument whose `dest` starts with this sets the dotted key that follows.
SETTING = "setting:"
_CORPORA = ("imdb", "newsgroups", "race")


def add_setting(parser: Any, flag: str, key: str, text: str, **options: Any) -> None:
    if flag.startswith("-"):
        parser.add_argument(flag, dest=SETTING + key, help=text, **options)
    else:
        parser.add_argument(SETTING + key, metavar=flag, help=text, **options)


def _add_all(parser: Any, settings: list[tuple[str, str, str, Any, str]], **options: Any) -> None:
    for flag, key, metavar, kind, text in settings:
        add_setting(parser, flag, key, text, metavar=metavar, type=kind, **options)


def add_predictor(parser: argparse.ArgumentParser) -> None:
    """PREDICTOR, and how to load it."""
    kinds = (
        "a model.tar.gz; a Hugging Face model's name or folder; a .joblib or .skops file; "
        "module:function; or a model's name at --endpoint"
    )
    add_setting(parser, "PREDICTOR", "classifier.path", kinds)
    group = parser.add_argument_group("the predictor")
    names = "a function's or a prompt's labels, or the candidates of a zero-shot NLI model"
    group.add_argument("--labels", nargs="+", metavar="LABEL", help=names)
    level = "the value to cross, for a model with one output; or a multi-label model's thresholds"
    group.add_argument("--threshold", action="append", default=[], metavar="[LABEL=]T", help=level)
    settings = [
        ("--prompt", "classifier.prompt", "TEXT", str, "for a language model, with {text} in it"),
        ("--template", "classifier.template", "TEXT", str, "a zero-shot hypothesis, with {} in it"),
        ("--endpoint", "classifier.endpoint", "URL", str, "its OpenAI-compatible server"),
        ("--predictor", "classifier.predictor", "NAME", str, "the archive's AllenNLP Predictor"),
        ("--cuda-device", "cuda_device", "N", int, "-1 is the CPU (default: a CUDA or Apple GPU)"),
    ]
    _add_all(group, settings)
    add = parser.add_argument_group("settings").add_argument
    add("--config", metavar="FILE", help="a jsonnet file of settings")
    overrides = """such as '{"searcher.type": "paper"}'; may be repeated"""
    add("-o", "--overrides", action="append", default=[], metavar="JSON", help=overrides)
    package = "a package of yours that registers classes"
    add(
        "--include-package", dest="packages", action="append", default=[], metavar="P", help=package
    )


def add_data(parser: argparse.ArgumentParser) -> None:
    files = "rows in a .jsonl, .json, .csv, .tsv, .txt, .parquet or .xlsx file"
    add_setting(parser, "DATA", "data.path", files)
    corpora = "DATA is this data set's own archive or folder"
    add_setting(parser, "--reader", "data.reader", corpora, choices=_CORPORA)
    split = "the split that --reader reads (default: test)"
    add_setting(parser, "--split", "data.split", split, metavar="S")


def add_run(parser: argparse.ArgumentParser) -> None:
    """Which rows to take, and where the results go."""
    group = parser.add_argument_group("the run")
    folder = "the run folder (default: in mice_runs)"
    group.add_argument("-s", "--serialization-dir", metavar="DIR", help=folder)
    again = "redo the stages whose inputs or settings changed"
    group.add_argument("--force", action="store_true", help=again)
    settings = [
        ("--label-field", "task.label_field", "KEY", str, "the key of the gold label"),
        ("--encoding", "data.encoding", "NAME", str, "the data's encoding (default: utf-8)"),
        ("--limit", "data.limit", "N", int, "take the first N rows"),
        ("--sample", "data.sample", "N", int, "take N rows drawn at random"),
    ]
    _add_all(group, settings)
    add_row(group)


def add_row(parser: Any) -> None:
    settings = [
        ("--field", "task.field", "KEY", str, "the key of the text to edit"),
        ("--seed", "seed", "N", int, "the seed of all that is random (default: 0)"),
        ("--row-timeout", "row_timeout", "SECONDS", float, "for one row (default: 1800; 0: none)"),
    ]
    _add_all(parser, settings)


def add_judging(parser: argparse.ArgumentParser) -> None:
    words = "what a label such as 0 means, for the editor and the judges; may be repeated"
    parser.add_argument(
        "--describe", action="append", default=[], metavar="LABEL=WORDS", help=words
    )
    code = "the rows' language, such as de (default: en)"
    add_setting(parser, "--language", "language", code, metavar="CODE")


def add_search(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the search")
    methods = "rewrite sentences with an instruction model (default), or run MiCE as published"
    add_setting(group, "--method", "method", methods, choices=METHODS)
    finds = (
        "edits that speak for the label (default), that give the whole text the label, that "
        "should not matter, the smallest, or the least to take out (first for --contrast gold)"
    )
    add_setting(group, "--find", "find", finds, choices=FINDS)
    contrasts = "edit toward the runner-up (default), the gold label, or each other label"
    add_setting(group, "--contrast", "contrast", contrasts, choices=CONTRASTS)
    editors = (
        "an instruction model's name, folder or GGUF file; an earlier run's editor/labels.json or "
        "editor/model.tar.gz; a T5; or a masked language model"
    )
    clear = "count a flip only if the contrast label gets this probability"
    settings = [
        ("--contrast-label", "contrast_label", "L", str, "the label to edit toward"),
        ("--editor", "editor.path", "X", str, editors),
        ("--editor-endpoint", "editor.endpoint", "URL", str, "the server that runs the editor"),
        ("--min-probability", "searcher.min_probability", "P", float, clear),
    ]
    _add_all(group, settings)
    offensive = "let edits add slurs, insults and obscenities, as for a toxicity model"
    add_setting(
        group, "--allow-offensive", "allow_offensive", offensive, action="store_const", const=True
    )
    avoid = "never write this word or phrase; may be repeated"
    add_setting(group, "--avoid", "avoid", avoid, metavar="WORD", action="append")


def add_aim(parser: argparse.ArgumentParser) -> None:
    settings = [
        ("--protect", "protect.words", "WORD", str, "never edit this word or phrase"),
        ("--protect-pattern", "protect.patterns", "REGEX", str, "never edit what this matches"),
        ("--only", "only.words", "WORD", str, "edit nothing but this word or phrase"),
        ("--only-pattern", "only.patterns", "REGEX", str, "edit nothing but what this matches"),
    ]
    _add_all(
        parser.add_argument_group("what may change (each may be repeated)"),
        settings,
        action="append",
    )


def add_fail_above(parser: argparse.ArgumentParser, what: str) -> None:
    def rate(text: str) -> float:
        if not 0 <= float(text) <= 1:
            raise argparse.ArgumentTypeError(f"{text} is no rate. Use one from 0 to 1.")
        return float(text)

    text = f"end with status 3 if {what} is above this"
    parser.add_argument("--fail-above", type=rate, metavar="RATE", help=text)
