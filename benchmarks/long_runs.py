"""Memory against the number of rows, random kills, and one worker beside two."""

import argparse
import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from random import Random

from runs import DISTILBERT, UNJUDGED, Run, print_table

HERE = Path(__file__).parent
TRIVIAL_SETTINGS = {
    "classifier": {"type": "callable", "labels": ["negative", "positive"]},
    "editor.type": "trivial",
    "masker.type": "random",
    "searcher": {"type": "linear", "samples": 1, "levels": 1, "max_share": 1},
    "language_model": None,
    "judges": [],
}


def trivial_run(folder: Path, rows: int, predictor: str = "trivial:predict") -> Run:
    data = folder.with_suffix(".jsonl")
    with data.open("w") as file:
        for n in range(rows):
            print(json.dumps({"text": f"good film {n % 50}", "notes": f"{n} " * 100}), file=file)
    settings = json.dumps(TRIVIAL_SETTINGS)
    return Run(folder, predictor, data, "-o", settings, "--include-package", "trivial")


def lines(run: Run) -> list[bytes]:
    path = run.folder / "edits.jsonl"
    return path.read_bytes().split(b"\n")[:-1] if path.exists() else []


def memory(out: Path, args: argparse.Namespace) -> None:
    runs = {rows: trivial_run(out / f"memory_{rows}", rows).finish() for rows in (1000, 100_000)}
    table = [[f"{run.metrics['rows']:,}", f"{run.peak_gb * 1000:.0f}"] for run in runs.values()]
    print_table(["Rows", "Peak memory, MB"], table)


def kills(out: Path, args: argparse.Namespace) -> None:
    # A background job ignores Ctrl-C, and so would the runs that it starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rng, rows = Random(0), 10_000
    whole = trivial_run(out / "whole", rows).finish()
    killed, redone = trivial_run(out / "killed", rows, "trivial:predict_slowly"), 0
    for _ in range(args.kills):
        before = lines(killed)
        process = subprocess.Popen(
            killed.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while len(lines(killed)) <= len(before) and process.poll() is None:
            time.sleep(0.05)
        time.sleep(rng.uniform(0, 0.7))
        process.send_signal(
            rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
        )
        if process.wait() == 0:
            raise SystemExit("the run ended before it was killed")
        # A line that was written again would differ in its time.
        redone += len(set(before) - set(lines(killed)))
    expected, found = (
        [(r.index, r.edited, r.edited_probs) for r in run.finish().records]
        for run in (whole, killed)
    )
    indices = [record[0] for record in found]
    counts = [rows - len(set(indices)), len(indices) - len(set(indices))]
    counts += [sum(record != expected[record[0]] for record in found), redone]
    print_table(
        ["Kills", "Rows", "Lost", "Repeated", "Changed", "Finished rows redone"],
        [[args.kills, f"{rows:,}", *counts]],
    )


def workers(out: Path, args: argparse.Namespace) -> None:
    table, edits = [], []
    for count in (1, 2):
        rows = [args.data, "--reader", "imdb", "--sample", args.rows, "--editor", args.editor]
        rows += ["-o", json.dumps(UNJUDGED)]
        run, started = (
            Run(out / f"workers_{count}", DISTILBERT, *rows, "--workers", count),
            time.time(),
        )
        edits.append([record.edited for record in run.finish().records])
        seconds = time.time() - started
        working = sum(record.seconds for record in run.records) / count
        same = sum(a == b for a, b in zip(edits[0], edits[-1], strict=True))
        table.append(
            [
                count,
                f"{60 * args.rows / seconds:.1f}",
                f"{60 * args.rows / working:.1f}",
                f"{same} of {args.rows}",
            ]
        )
    print_table(
        ["Workers", "Rows a minute, start to end", "While searching", "Edits as with one"], table
    )


def main() -> None:
    parts = {"memory": memory, "kills": kills, "workers": workers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the IMDB archive or folder")
    parser.add_argument("editor", help="a tuned editor's model.tar.gz")
    parser.add_argument("--only", nargs="+", choices=list(parts))
    parser.add_argument("--rows", type=int, default=24, help="for the workers")
    parser.add_argument("--kills", type=int, default=20)
    args = parser.parse_args()
    os.environ["PYTHONPATH"] = str(HERE)
    with tempfile.TemporaryDirectory() as out:
        for name in args.only or parts:
            parts[name](Path(out), args)


if __name__ == "__main__":
    main()
