import argparse
from functools import partial

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame, fail_above

DESCRIPTION = "Find what a model rests on and why it errs, over all of your rows."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_predictor(parser)
    options.add_data(parser)
    add = (group := parser.add_argument_group("the audit")).add_argument
    add("--cues", type=int, metavar="N", help="how many cues to test (default: 40)")
    rows = "the most rows to test each on (default: 36 long ones to 90 short ones)"
    add("--rows-per-cue", type=int, metavar="N", help=rows)
    worst = "a shortcut's effect, or the lead over chance from one input alone,"
    options.add_fail_above(group, worst)
    options.add_judging(group)
    options.add_run(parser)


def run(args: argparse.Namespace) -> None:
    with command_frame() as log:
        from mice_allennlp.audits.gates import worst
        from mice_allennlp.commands import resolving
        from mice_allennlp.jobs.auditing import AuditRun

        settings, folder = resolving.settings_and_folder(args, "_audit")
        resolving.execute("audit", AuditRun(settings, args.packages), folder, args, log)
        rate = partial(worst, folder.findings() or {})
        fail_above(args.fail_above, rate, "the worst shortcut's effect or lead")
