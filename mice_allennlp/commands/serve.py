import argparse
import os
from pathlib import Path

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame
from mice_allennlp.reports import terminal
from mice_allennlp.workbench.model_thread import is_any_loading

DESCRIPTION = "Serve a page on which to try texts, ask why not another label, and review a run."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_predictor(parser)
    add = parser.add_argument
    add("run_dir", metavar="RUN_DIR", nargs="?", help="a run to review; its settings are used")
    add("--port", type=int, default=8642, metavar="N", help="default: 8642; 0 takes any free one")
    add("--host", default="127.0.0.1", metavar="ADDRESS", help="default: 127.0.0.1")
    parser.epilog = "The printed address carries a token. The variable MICE_TOKEN sets it."
    options.add_judging(parser)
    options.add_search(parser)
    options.add_aim(parser)
    options.add_row(parser)


def run(args: argparse.Namespace) -> None:
    try:
        _serve(args)
    except SystemExit as stop:
        if is_any_loading():  # A download cannot be stopped, and Python would wait for its end.
            os._exit(int(stop.code or 0))
        raise


def _serve(args: argparse.Namespace) -> None:
    with command_frame(resumable=False) as log:
        from mice_allennlp.commands import resolving
        from mice_allennlp.config import parts
        from mice_allennlp.config.resuming.stored_settings import settings_to_serve
        from mice_allennlp.explainer import Explainer
        from mice_allennlp.store.run_folder import RunFolder
        from mice_allennlp.workbench.review import Review
        from mice_allennlp.workbench.server import Workbench

        given = resolving.given_settings(args)
        folder = RunFolder(args.run_dir) if args.run_dir else None
        review, workbench = Review(folder) if folder else None, Workbench(args.host, args.port)
        settings = settings_to_serve(folder, given)
        log.write_to(os.devnull)  # It runs long, and has no folder of its own.
        explainer = Explainer.from_settings(settings, parts.classifier(settings))
        server = workbench.server(explainer, Path(args.predictor).name, review)
        terminal.say(f"The workbench is at {workbench.url} (Ctrl-C stops it).")
        workbench.serve(server)
