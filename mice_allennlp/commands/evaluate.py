import argparse

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame

DESCRIPTION = "Score edits made elsewhere, with the metrics and the report of `allennlp mice`."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_predictor(parser)
    both = "rows with an original and an edited text; or, before EDITED, the original rows"
    add = parser.add_argument
    add("data", metavar="PAIRS", help=both)
    add("edited", metavar="EDITED", nargs="?", help="the edited rows, in the same order")
    add("--original-field", default="original", metavar="KEY", help="in PAIRS alone")
    add("--edited-field", default="edited", metavar="KEY", help="in PAIRS alone")
    options.add_judging(parser)
    options.add_run(parser)


def run(args: argparse.Namespace) -> None:
    with command_frame() as log:
        from mice_allennlp.commands import resolving
        from mice_allennlp.jobs.evaluating import EvaluatingRun
        from mice_allennlp.jobs.pairs import Pairs

        settings, folder = resolving.settings_and_folder(args)
        fields = {"original": args.original_field, "edited": args.edited_field}
        pairs = Pairs(settings, args.edited, fields)
        resolving.execute("evaluation", EvaluatingRun(settings, pairs), folder, args, log)
