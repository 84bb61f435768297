import argparse

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame

DESCRIPTION = (
    "Train a model's shortcuts away, and prove on held-out rows what that gains and costs."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_predictor(parser)
    options.add_data(parser)
    add = (group := parser.add_argument_group("the repair")).add_argument
    training = "the rows that the model learned from; DATA holds labelled rows that it never saw"
    add("--train-data", metavar="FILE", help=training)
    for kind, verb in (("shortcut", "treat"), ("reason", "spare")):
        own = f"{verb} this cue, whatever the judge says; may be repeated"
        add(f"--{kind}", action="append", metavar="TEXT", help=own)
    names = (
        "try only this one of spread, remove, swap, reweight and the slow edits; may be repeated"
    )
    add("--remedy", action="append", metavar="NAME", help=names)
    function = "your function from a list of training rows to a new model"
    add("--train-function", metavar="MODULE:NAME", help=function)
    by = "give figures for each value of this column; may be repeated"
    add("--slice", action="append", metavar="COLUMN", help=by)
    add("--cues", type=int, metavar="N", help="how many cues the audit tests (default: 40)")
    options.add_judging(group)
    options.add_run(parser)


def run(args: argparse.Namespace) -> None:
    with command_frame() as log:
        from mice_allennlp.commands import resolving
        from mice_allennlp.jobs.repairing import RepairRun
        from mice_allennlp.reports.repairs import Repair

        # A repair takes no setting from its folder, which could name any code to train with.
        own = argparse.Namespace(**{**vars(args), "force": True})
        settings, folder = resolving.settings_and_folder(own, "_repair")
        resolving.execute("repair", RepairRun(settings, args.packages), folder, args, log)
        Repair.open(folder.path).show()
