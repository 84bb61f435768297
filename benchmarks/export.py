"""A run's rows, repeated: the peak memory of `mice-report --export` in each format."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

# It imports nothing of the package, since a child's peak counts what its parent held.
REPORT = Path(sys.executable).with_name("mice-report")


def peak_mb(folder: Path, suffix: str) -> str:
    command = [REPORT, folder, "--export", folder.with_suffix(f".{suffix}")]
    process = subprocess.Popen([*command, "--other-labels", "contrast"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"the export to .{suffix} failed")
    return f"{usage.ru_maxrss * (1 if sys.platform == 'darwin' else 1024) / 1e6:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a run folder")
    parser.add_argument("--rows", type=int, nargs="+", default=[2000, 20_000])
    parser.add_argument("--formats", nargs="+", default=["jsonl", "csv", "parquet", "xlsx"])
    args = parser.parse_args()
    records = list(map(json.loads, (args.run / "edits.jsonl").read_bytes().splitlines()))
    print(f"| Rows | {' | '.join(f'.{each}, MB' for each in args.formats)} |")
    print("| --- " * (len(args.formats) + 1) + "|")
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as name:
            (folder := Path(name, "run")).mkdir()
            with (folder / "edits.jsonl").open("w", encoding="ascii") as file:
                for index, record in enumerate(islice(cycle(records), rows)):
                    print(json.dumps({**record, "index": index}), file=file)
            print(f"| {rows:,} | {' | '.join(peak_mb(folder, each) for each in args.formats)} |")


if __name__ == "__main__":
    main()
