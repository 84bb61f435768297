import argparse
import shlex
from functools import partial
from pathlib import Path

from mice_allennlp.commands import options
from mice_allennlp.commands.frame import command_frame, fail_above
from mice_allennlp.files.paths import shareable
from mice_allennlp.findings.worst import Worst
from mice_allennlp.reports import terminal
from mice_allennlp.reports.gate import failure_rate_of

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
    options.add_fail_above(parser, "the share of faults that remain, or of edits now missed,")


def run(args: argparse.Namespace) -> None:
    with command_frame(resumable=False):
        from mice_allennlp.audits.gates import model_words
        from mice_allennlp.commands import resolving
        from mice_allennlp.jobs.comparing import compare_folder, free_folder
        from mice_allennlp.store.run_folder import RunFolder

        given, first = resolving.given_settings(args), RunFolder(args.run_dir)
        beside = Path(f"{Path(args.run_dir).expanduser().resolve()}_compared")
        if beside.is_relative_to(Path.cwd()):
            beside = beside.relative_to(Path.cwd())
        beside = beside if args.force else free_folder(beside, first, given, args.cue)
        folder = RunFolder(args.serialization_dir or beside)
        sources = resolving.sources_of_settings(args, folder)
        compare_folder(first, folder, given, sources, args.force, args.cue, args.packages)
        if any(r.edited_probs and not r.probe for r in folder.edits):
            stored = first.stored_config()
            data = stored.get("data", {}).get("path") or "DATA"
            model, *loading = model_words(given["classifier"], packages=args.packages)
            words = [model, shareable(data), *loading, "--find", stored.get("find") or "any"]
            terminal.say(f"To search afresh: allennlp mice {shlex.join(words)} -s NEW_DIR")
        facts = folder.state()
        rate, advice = partial(failure_rate_of, folder.edits, facts), facts.get("advice") or ""
        fail_above(args.fail_above, lambda: Worst(rate(), "the worst failure rate", advice))
