import argparse
from functools import partial

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame, fail_above

DESCRIPTION = "Find what a model rests on and why it errs, over all of your rows."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_predictor(parser)
    options.add_data(parser)
    group = parser.add_argument_group("the audit")
    cues = "how many cues to test (default: 40)"
    options.add_setting(group, "--cues", "audit.cues", cues, metavar="N", type=int)
    rows = "the most rows to test each on (default: 36 long ones to 90 short ones)"
    options.add_setting(group, "--rows-per-cue", "audit.rows", rows, metavar="N", type=int)
    worst = "a shortcut's effect, or the lead over chance from one input alone,"
    options.add_fail_above(group, worst)  # type: ignore[arg-type]
    options.add_judging(group)  # type: ignore[arg-type]
    options.add_run(parser)


def run(args: argparse.Namespace) -> None:
    with command_frame() as log:
        from mice_allennlp.audits.gates import worst
        from mice_allennlp.commands import resolving
        from mice_allennlp.jobs.auditing import AuditRun

        settings, folder = resolving.settings_and_folder(args, "_audit")
        resolving.execute("audit", AuditRun(settings, args.packages), folder, args, log)
        if args.fail_above is not None:
            rate = partial(worst, folder.findings() or {})
            fail_above(args.fail_above, rate, "the worst shortcut's effect or lead")
