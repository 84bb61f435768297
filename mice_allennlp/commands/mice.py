import argparse

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame
from mice_allennlp.common.errors import MiceError

DESCRIPTION = "Explain a model's predictions by the smallest fluent edits that change them."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_predictor(parser)
    options.add_data(parser)
    options.add_judging(parser)
    options.add_search(parser)
    options.add_aim(parser)
    options.add_run(parser)
    rows = "Stage 1's rows (default: from DATA)"
    options.add_setting(parser, "--train-data", "train_data", rows, metavar="FILE")
    at_once = "with an endpoint, search N rows side by side (default: 16)"
    options.add_setting(parser, "--rows-at-once", "rows_at_once", at_once, metavar="N", type=int)
    parser.add_argument("--workers", type=int, metavar="N", help="explain rows in N processes")
    parser.add_argument("--ray-address", metavar="HOST:PORT", help="use this Ray cluster")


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
