"""How long the commands of one installation keep a user waiting."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from runs import DISTILBERT, ROOT, Run, print_table


def seconds(command: list, until_output: bool = False) -> float:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while until_output and b"minimality" not in process.stdout.readline():
            if process.poll() is not None:
                sys.exit(f"{command} printed no edit")
        first = time.perf_counter()
        process.communicate()
    if process.returncode:
        sys.exit(f"{command} failed")
    return (first if until_output else time.perf_counter()) - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    own = Path(sys.executable).parent
    parser.add_argument("bin", nargs="?", type=Path, default=own, help="the commands' folder")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    commands = args.bin
    report = [commands / "mice-report"]
    if not report[0].exists():
        report = [commands / "allennlp", "mice-report"]
    run = [commands / "mice", DISTILBERT, ROOT / "examples/reviews.jsonl", "--limit", "1"]
    run += ["--editor", "google-t5/t5-small"]
    bare = ["-o", '{"language_model": null}']
    times = []
    for _ in range(args.repeats):
        with tempfile.TemporaryDirectory() as folder:
            first = seconds([*run, "-s", f"{folder}/run"], True)
            times.append(
                [
                    seconds([commands / "mice", "--help"]),
                    seconds([*report, f"{folder}/run"]),
                    first - Run(Path(folder, "run")).metrics["seconds"],
                    first,
                    seconds([*run, *bare, "-s", f"{folder}/bare"], True),
                ]
            )
    names = ["`mice --help`", "`mice-report`", "Before the first row", "The first edit"]
    names.append("The same, with no judges")
    medians = (f"{median(each):.2f}" for each in zip(*times, strict=True))
    print_table(["", "Median seconds"], [list(row) for row in zip(names, medians, strict=True)])


if __name__ == "__main__":
    main()
