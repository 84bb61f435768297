import argparse

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame
from mice_allennlp.messages.errors import MiceError

DESCRIPTION = "Explain a model's predictions by the smallest fluent edits that change them."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_predictor(parser)
    options.add_data(parser)
    options.add_judging(parser)
    options.add_search(parser)
    options.add_aim(parser)
    options.add_run(parser)
    add = parser.add_argument
    add("--train-data", metavar="FILE", help="Stage 1's rows (default: from DATA)")
    at_once = "with an endpoint or a CUDA GPU, search N rows side by side (default: 16)"
    add("--rows-at-once", type=int, metavar="N", help=at_once)
    add("--workers", type=int, metavar="N", help="explain rows in N processes")
    add("--ray-address", metavar="HOST:PORT", help="use this Ray cluster")


def run(args: argparse.Namespace) -> None:
    with command_frame() as log:
        from mice_allennlp.commands import resolving
        from mice_allennlp.jobs.explaining import ExplainingRun
        from mice_allennlp.jobs.workers import Workers

        if args.workers is not None and args.workers < 1:
            raise MiceError(f"--workers is {args.workers}. Use 1 or more.")
        many = args.ray_address or (args.workers or 1) > 1
        workers = Workers(args.workers, args.ray_address, args.packages) if many else None
        settings, folder = resolving.settings_and_folder(args)
        resolving.execute("search", ExplainingRun(settings, workers), folder, args, log)
