import argparse
from functools import partial

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame, fail_above
from mice_allennlp.findings.worst import Worst
from mice_allennlp.messages.errors import MiceError

DESCRIPTION = "Make every change of one kind to your rows, and count what the model does."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_predictor(parser)
    options.add_data(parser)
    add = parser.add_argument_group("what to change (each may be repeated)").add_argument
    groups = "groups of words to swap: JSON, or a table with the columns group and word"
    add("--swap", action="append", default=[], metavar="FILE", help=groups)
    cue = "a word, a phrase or an audit's pattern: take it out, and put it into the other rows"
    add("--cue", action="append", default=[], metavar="TEXT", help=cue)
    names = "gender, nationality, names, numbers, ratings, typos, negation, or one of yours"
    add("--probe", action="append", default=[], metavar="NAME", help=names)
    options.add_fail_above(parser, "any group's failure rate")
    options.add_aim(parser)
    options.add_run(parser)


def run(args: argparse.Namespace) -> None:
    with command_frame() as log:
        from mice_allennlp.commands import resolving
        from mice_allennlp.jobs.probing import ProbingRun
        from mice_allennlp.reports.gate import failure_rate_of
        from mice_allennlp.reports.probes import ProbeFigures

        named = [*args.probe, *({"type": "swap", "path": path} for path in args.swap)]
        named += [{"type": "cue", "text": text} for text in args.cue]
        own = {"probes": named} if named else {}
        settings, folder = resolving.settings_and_folder(args, "_probe", **own)
        resolving.execute("probe", ProbingRun(settings), folder, args, log)
        rate = partial(failure_rate_of, folder.edits, folder.state())
        fail_above(args.fail_above, lambda: Worst(rate(), "the worst group's failure rate"))
        if args.fail_above is None and not (figures := ProbeFigures(folder.edits)).results:
            cause = [*figures.refused.lines(), "No probe matched any row."][0]
            raise MiceError(f"nothing was tested. {cause}")
