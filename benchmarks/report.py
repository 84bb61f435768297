"""A run's rows, repeated to 5,000: how long the report takes to draw, open and search."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from playwright.sync_api import sync_playwright
from runs import Run, print_table


def seconds(work, *arguments, **options) -> str:
    started = time.perf_counter()
    work(*arguments, **options)
    return f"{time.perf_counter() - started:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a run folder")
    parser.add_argument("--rows", type=int, default=5000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        with (folder / "edits.jsonl").open("w", encoding="utf-8") as file:
            for n, record in zip(range(args.rows), cycle(Run(args.run).records)):
                print(replace(record, index=n, id=f"row{n}").to_json(), file=file)
        command = [sys.executable, "-m", "allennlp", "mice-report", folder]
        drawing = seconds(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
        report = folder / "report.html"
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def search() -> None:
            page.fill("#search", f"row{args.rows - 1}")
            page.wait_for_function("document.querySelectorAll('article').length == 1")

        figures = [drawing, seconds(page.goto, report.as_uri()), seconds(search)]
        print_table(
            ["Rows", "Megabytes", "Seconds to draw", "To open", "To search"],
            [[f"{args.rows:,}", f"{report.stat().st_size / 1e6:.1f}", *figures]],
        )


if __name__ == "__main__":
    main()
