import argparse

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame

DESCRIPTION = "Find what a model rests on and why it errs, over all of your rows."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_predictor(parser)
    options.add_data(parser)
    group = parser.add_argument_group("the audit")
    cues = "how many cues to test (default: 40)"
    options.add_setting(group, "--cues", "audit.cues", cues, metavar="N", type=int)
    rows = "the most rows to test each on (default: 36 long ones to 90 short ones)"
    options.add_setting(group, "--rows-per-cue", "audit.rows", rows, metavar="N", type=int)
    options.add_judging(group)  # type: ignore[arg-type]
    options.add_run(parser)


def run(args: argparse.Namespace) -> None:
    with command_frame() as log:
        from mice_allennlp.commands import resolving
        from mice_allennlp.jobs.auditing import AuditRun

        settings, folder = resolving.settings_and_folder(args, "_audit")
        resolving.execute("audit", AuditRun(settings, args.packages), folder, args, log)
