import argparse

from mice_allennlp.commands.frame import command_frame
from mice_allennlp.explanation import VERDICTS
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports import terminal
from mice_allennlp.reports.artifacts import Thresholds
from mice_allennlp.reports.reporting import report
from mice_allennlp.store.export import OTHER_LABELS, check_format, export
from mice_allennlp.store.label_column import LabelColumn
from mice_allennlp.store.overwriting import checked_target
from mice_allennlp.store.stored_run import StoredRun

DESCRIPTION = "Redraw the report of a run or an audit, or export its edits. It loads no model."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, Thresholds()
    add("run_dir", metavar="RUN_DIR", help="the run folder")
    add("--csv", metavar="FILE", help="also write the edits as a table for a spreadsheet")
    add("--force", action="store_true", help="let --csv and --export replace an existing file")
    small = (
        "for artifacts.json: count flips of at most this minimality "
        f"(default: {usual.max_minimality}, or {usual.max_words} words)"
    )
    add("--max-minimality", type=float, metavar="M", help=small)
    seen = "for artifacts.json: count words that the original texts have at least N times"
    add("--min-count", type=int, default=usual.min_count, metavar="N", help=seen)
    add = parser.add_argument_group("edited rows to train or test on").add_argument
    add("--export", metavar="FILE", help="write them, in the input's own columns")
    add("--verdict", action="append", choices=VERDICTS, help="only these; may be repeated")
    add("--accepted", action="store_true", help="only those accepted in the workbench")
    labels = "for edits with no label from you or a reader: the row's own, or the contrast label"
    add("--other-labels", choices=OTHER_LABELS, help=labels)
    add("--label-field", metavar="KEY", help="the column of the labels, if the run read none")


def run(args: argparse.Namespace) -> None:
    with command_frame(resumable=False, models=False):
        thresholds = Thresholds.chosen(args.max_minimality, args.min_count)
        chosen = args.verdict, args.accepted, args.other_labels
        if not args.export and (any(chosen) or args.label_field):
            raise MiceError(
                "--verdict, --accepted, --other-labels and --label-field need --export FILE."
            )
        folder = StoredRun(args.run_dir)
        if args.csv or args.export or folder.state().get("kind") != "repair":
            folder.require_edits()
        table, rows = (
            file and checked_target(file, folder, folder.inputs(), args.force)
            for file in (args.csv, args.export)
        )
        if rows:
            check_format(args.export)
        if table and rows and table.resolve() == rows.resolve():
            raise MiceError(f"{args.csv}: --csv and --export both name it. Name two files.")
        report(folder, thresholds, table)
        if rows:
            column = LabelColumn.of_a_run(folder.edits, folder.label_settings(), args.label_field)
            count = export(rows, folder.edits, folder.decisions(), column, *chosen).rows
            terminal.say(f"Exported {count:,} row{'s' * (count != 1)}: {args.export}")
