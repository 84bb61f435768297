"""How long the commands keep a user waiting. Several installations take turns."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from runs import DISTILBERT, ROOT, Run, print_table

IMPORT = "import os, allennlp.commands; os._exit(0)"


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


def waits(commands: Path) -> dict[str, float]:
    report = [commands / "mice-report"]
    if not report[0].exists():
        report = [commands / "allennlp", "mice-report"]
    run = [commands / "mice", DISTILBERT, ROOT / "examples/reviews.jsonl", "--limit", "1"]
    bare = ["-o", '{"language_model": null, "judges": [], "fallback_editor": null}']
    with tempfile.TemporaryDirectory() as folder:
        first = seconds([*run, "-s", f"{folder}/run"], True)
        return {
            "`mice --help`": seconds([commands / "mice", "--help"]),
            "`mice-report`": seconds([*report, f"{folder}/run"]),
            "Importing AllenNLP alone": seconds([sys.executable, "-c", IMPORT]),
            "Before the first row": first - Run(Path(folder, "run")).metrics["seconds"],
            "The first edit": first,
            "The same, with no judges": seconds([*run, *bare, "-s", f"{folder}/bare"], True),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    own = [Path(sys.executable).parent]
    parser.add_argument("bins", nargs="*", type=Path, default=own, help="the commands' folders")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    columns = list(zip(*([*map(waits, args.bins)] for _ in range(args.repeats)), strict=True))
    table = [
        [name, *(f"{median(each[name] for each in column):.2f}" for column in columns)]
        for name in columns[0][0]
    ]
    print_table(["Median seconds", *map(str, args.bins)], table)


if __name__ == "__main__":
    main()
