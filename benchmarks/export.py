"""A run's rows, repeated: the peak memory of exporting them, and of `mice-compare`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

# It imports nothing of the package, since a child's peak counts what its parent held.
COMMANDS = Path(sys.executable).parent


def peak_mb(command: str, *arguments: object) -> str:
    process = subprocess.Popen([COMMANDS / command, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return f"{usage.ru_maxrss * (1 if sys.platform == 'darwin' else 1024) / 1e6:.0f}"


def peaks(folder: Path, formats: list[str], predictor: str | None) -> Iterator[str]:
    for suffix in formats:
        file = folder.with_suffix(f".{suffix}")
        yield peak_mb("mice-report", folder, "--export", file, "--other-labels", "contrast")
    if predictor:
        yield peak_mb("mice-compare", folder, predictor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a run folder")
    parser.add_argument("--rows", type=int, nargs="+", default=[2000, 20_000])
    parser.add_argument("--formats", nargs="*", default=["jsonl", "csv", "parquet", "xlsx"])
    parser.add_argument("--compare", metavar="PREDICTOR", help="a second model")
    args = parser.parse_args()
    records = list(map(json.loads, (args.run / "edits.jsonl").read_bytes().splitlines()))
    columns = [f".{each}" for each in args.formats] + ["mice-compare"] * bool(args.compare)
    print(f"| Rows | {' | '.join(f'{each}, MB' for each in columns)} |")
    print("| --- " * (len(columns) + 1) + "|")
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as name:
            (folder := Path(name, "run")).mkdir()
            with (folder / "edits.jsonl").open("w", encoding="ascii") as file:
                for index, record in enumerate(islice(cycle(records), rows)):
                    print(json.dumps({**record, "index": index}), file=file)
            print(f"| {rows:,} | {' | '.join(peaks(folder, args.formats, args.compare))} |")


if __name__ == "__main__":
    main()
