"""
The arguments that commands share. One that stands for a setting is stored under the name of its
keyword in Python, so `config/keywords.py` turns both into settings.
"""

import argparse
from typing import Any

from mice_allennlp.commands import command
from mice_allennlp.explanation import CONTRASTS, METHODS
from mice_allennlp.version import VERSION


def add_arguments(name: str, parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", action="version", version=f"mice-allennlp {VERSION}")
    command(name).add_arguments(parser)


def add_predictor(parser: argparse.ArgumentParser) -> None:
    """PREDICTOR, and how to load it."""
    kinds = (
        "a model.tar.gz; a Hugging Face model's name or folder; a .joblib or .skops file; "
        "module:function; or a model's name at --endpoint"
    )
    parser.add_argument("predictor", metavar="PREDICTOR", help=kinds)
    add = parser.add_argument_group("the predictor").add_argument
    names = "a function's or a prompt's labels, or the candidates of a zero-shot NLI model"
    add("--labels", nargs="+", metavar="LABEL", help=names)
    level = "the value to cross, for a model with one output; or a multi-label model's thresholds"
    add("--threshold", action="append", metavar="[LABEL=]T", help=level)
    add("--prompt", metavar="TEXT", help="for a language model, with {text} in it")
    add("--template", metavar="TEXT", help="a zero-shot hypothesis, with {} in it")
    add("--endpoint", metavar="URL", help="its OpenAI-compatible server")
    add("--predictor", dest="predictor_name", metavar="NAME", help="the archive's own Predictor")
    add("--cuda-device", type=int, metavar="N", help="-1 is the CPU (default: a CUDA or Apple GPU)")
    add = parser.add_argument_group("settings").add_argument
    add("--config", metavar="FILE", help="a jsonnet file of settings")
    overrides = """such as '{"searcher.type": "paper"}'; may be repeated"""
    add("-o", "--overrides", action="append", default=[], metavar="JSON", help=overrides)
    yours = "a package of yours that registers classes"
    add("--include-package", dest="packages", action="append", default=[], metavar="P", help=yours)


def add_data(parser: argparse.ArgumentParser) -> None:
    add, corpora = parser.add_argument, ("imdb", "newsgroups", "race")
    files = "rows in a .jsonl, .json, .csv, .tsv, .txt, .parquet or .xlsx file"
    add("data", metavar="DATA", help=files)
    add("--reader", choices=corpora, help="DATA is this data set's own archive or folder")
    add("--split", metavar="S", help="the split that --reader reads (default: test)")


def add_run(parser: argparse.ArgumentParser) -> None:
    """Which rows to take, and where the results go."""
    add = (group := parser.add_argument_group("the run")).add_argument
    add("-s", "--serialization-dir", metavar="DIR", help="the run folder (default: in mice_runs)")
    add("--force", action="store_true", help="redo the stages whose inputs or settings changed")
    add("--label-field", metavar="KEY", help="the key of the gold label")
    add("--encoding", metavar="NAME", help="the data's encoding (default: utf-8)")
    add("--limit", type=int, metavar="N", help="take the first N rows")
    add("--sample", type=int, metavar="N", help="take N rows drawn at random")
    add_row(group)


def add_row(parser: Any) -> None:
    add = parser.add_argument
    add("--field", metavar="KEY", help="the key of the text to edit")
    add("--seed", type=int, metavar="N", help="the seed of all that is random (default: 0)")
    add_timeout(parser)


def add_timeout(parser: Any) -> None:
    limit = "for one row (default: 1800; 0: none)"
    parser.add_argument("--row-timeout", type=float, metavar="SECONDS", help=limit)


def add_judging(parser: Any) -> None:
    add = parser.add_argument
    words = "what a label such as 0 means, for the editor and the judges; may be repeated"
    add("--describe", action="append", metavar="LABEL=WORDS", help=words)
    add("--language", metavar="CODE", help="the rows' language, such as de (default: en)")


def add_search(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the search").add_argument
    methods = "rewrite sentences with an instruction model (default), or run MiCE as published"
    add("--method", choices=METHODS, help=methods)
    finds = (
        "meaningful: an edit that speaks for the label (default); complete: one that gives the "
        "whole text the label; brittle: one that should not matter; any: the smallest; cause: the "
        "least to take out (first for --contrast gold)"
    )
    add("--find", metavar="KIND", help=finds)
    contrasts = "edit toward the runner-up (default), the gold label, or each other label"
    add("--contrast", choices=CONTRASTS, help=contrasts)
    add("--contrast-label", metavar="L", help="the label to edit toward")
    editors = (
        "an instruction model's name, folder or GGUF file; an earlier run's editor/labels.json or "
        "editor/model.tar.gz; a T5; or a masked language model"
    )
    add("--editor", metavar="X", help=editors)
    add("--editor-endpoint", metavar="URL", help="the server that runs the editor")
    clear = "count a flip only if the contrast label gets this probability"
    add("--min-probability", type=float, metavar="P", help=clear)
    offensive = "let edits add slurs, insults and obscenities, as for a toxicity model"
    add("--allow-offensive", action="store_true", default=None, help=offensive)
    avoid = "never write this word or phrase; may be repeated"
    add("--avoid", action="append", metavar="WORD", help=avoid)


def add_aim(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what may change (each may be repeated)").add_argument
    for flag, what in (("--protect", "never edit"), ("--only", "edit nothing but")):
        add(flag, action="append", metavar="WORD", help=f"{what} this word or phrase")
        add(f"{flag}-pattern", action="append", metavar="REGEX", help=f"{what} what this matches")


def rate(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is no rate. Use one from 0 to 1.")
    return float(text)


def add_fail_above(parser: Any, what: str) -> None:
    text = f"end with status 3 if {what} is above this"
    parser.add_argument("--fail-above", type=rate, metavar="RATE", help=text)
