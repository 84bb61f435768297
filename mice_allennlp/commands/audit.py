import argparse

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame, fail_above

DESCRIPTION = "Find what a model rests on and why it errs, over all of your rows."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_predictor(parser)
    options.add_data(parser)
    add = (group := parser.add_argument_group("the audit")).add_argument
    add("--cues", type=int, metavar="N", help="how many cues to test (default: 40)")
    rows = "the most rows to test each on (default: 36 long ones to 120 short ones)"
    add("--rows-per-cue", type=int, metavar="N", help=rows)
    training = "the rows that the model learned from: to suggest cues, and to count them in"
    add("--train-data", metavar="FILE", help=training)
    for kind in ("shortcut", "reason"):
        own = f"test this cue, and call it a {kind} whatever the judge says; may be repeated"
        add(f"--{kind}", action="append", metavar="TEXT", help=own)
    by = "give figures for each value of this column; may be repeated"
    add("--slice", action="append", metavar="COLUMN", help=by)
    worst = "the effect or flip rate of a cue that is no reason, or one input's lead over chance,"
    options.add_fail_above(group, worst)
    options.add_judging(group)
    options.add_run(parser)


def run(args: argparse.Namespace) -> None:
    with command_frame() as log:
        from mice_allennlp.commands import resolving
        from mice_allennlp.findings.audit import AuditFindings
        from mice_allennlp.findings.checks import worst
        from mice_allennlp.jobs.auditing import AuditRun

        settings, folder = resolving.settings_and_folder(args, "_audit")
        job = AuditRun(settings, args.packages, is_a_check=args.fail_above is not None)
        resolving.execute("audit", job, folder, args, log)
        fail_above(args.fail_above, lambda: worst(AuditFindings.from_dict(folder.findings() or {})))
