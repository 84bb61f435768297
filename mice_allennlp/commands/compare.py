import argparse
import shlex
from functools import partial
from pathlib import Path

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame, fail_above
from mice_allennlp.files.paths import shareable
from mice_allennlp.findings.worst import Worst
from mice_allennlp.reports import terminal
from mice_allennlp.reports.gate import failure_rate_of, largest_drop

DESCRIPTION = "Replay a search, a probe or an audit on a second model: what is fixed, and what not."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_dir", metavar="RUN_DIR", help="the first model's run folder")
    options.add_predictor(parser)
    folder = "a folder for the comparison (default: RUN_DIR, with _compared after it)"
    parser.add_argument("-s", "--serialization-dir", metavar="DIR", help=folder)
    again = "replace what is in that folder"
    parser.add_argument("--force", action="store_true", help=again)
    options.add_timeout(parser)
    parser.add_argument("--cue", metavar="TEXT", help="of an audit, replay only this cue")
    by = "give accuracy and recall for each value of this column; may be repeated"
    parser.add_argument("--slice", action="append", metavar="COLUMN", help=by)
    drop = "end with status 3 if accuracy, or a label's recall, falls by more than this"
    parser.add_argument("--max-drop", type=options.rate, metavar="RATE", help=drop)
    options.add_fail_above(parser, "the share of faults that remain, or of edits now missed,")


def run(args: argparse.Namespace) -> None:
    with command_frame(resumable=False):
        from mice_allennlp.audits.gates import model_words
        from mice_allennlp.commands import resolving
        from mice_allennlp.jobs.comparing import ComparingRun
        from mice_allennlp.store.run_folder import RunFolder

        given, first = resolving.given_settings(args), RunFolder(args.run_dir)
        beside = Path(f"{Path(args.run_dir).expanduser().resolve()}_compared")
        if beside.is_relative_to(Path.cwd()):
            beside = beside.relative_to(Path.cwd())
        job = ComparingRun(first, given, args.cue, args.packages)
        chosen = args.serialization_dir or (beside if args.force else job.free_folder(beside))
        folder = RunFolder(chosen)
        job.run(folder, resolving.sources_of_settings(args, folder), args.force)
        if any(r.edited_probs and not r.probe for r in folder.edits):
            stored = first.stored_config()
            data = stored.get("data", {}).get("path") or "DATA"
            model, *loading = model_words(given["classifier"], packages=args.packages)
            words = [model, shareable(data), *loading, "--find", stored.get("find") or "any"]
            terminal.say(f"To search afresh: allennlp mice {shlex.join(words)} -s NEW_DIR")
        facts = folder.state()
        fail_above(args.max_drop, partial(largest_drop, folder.edits, facts))
        rate, advice = partial(failure_rate_of, folder.edits, facts), facts.get("advice") or ""
        fail_above(args.fail_above, lambda: Worst(rate(), "the worst failure rate", advice))
