"""
The workbench as its user has it, in Chromium with the real models: the waits on the demo's
sentences; or, with --picture, the manual's picture of the review.

    python benchmarks/workbench.py [--rows N]
    python benchmarks/workbench.py --run RUN_DIR --picture docs/workbench.png
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright
from runs import DISTILBERT, ROOT, print_table


@contextmanager
def opened(*arguments: object) -> Iterator[Page]:
    command = [Path(sys.executable).with_name("mice-serve"), *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (url := re.search(r"http://\S+", server.stdout.readline())):
                sys.exit("mice-serve did not start.")
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1200, "height": 820}, bypass_csp=True)
                page.set_default_timeout(600_000)
                page.goto(url[0])
                yield page
        finally:
            server.terminate()


def seconds_until(page: Page, action: Callable[[], object], selector: str) -> float:
    started = time.perf_counter()
    action()
    is_visible = "css => [...document.querySelectorAll(css)].some((e) => e.checkVisibility())"
    page.wait_for_function(is_visible, arg=selector, polling=10)
    return time.perf_counter() - started


def waits(page: Page, text: str) -> tuple[float, float, float]:
    box = page.locator("textarea[name=text]")
    typed = seconds_until(page, lambda: box.fill(text), "#probabilities .predicted")
    page.wait_for_selector("#words button")
    shown = seconds_until(page, lambda: page.dispatch_event("#go", "click"), "#try .diff")
    edited = shown + seconds_until(page, lambda: None, "#result .diff")
    box.fill("")  # That stops the search for other edits, once the sentence in hand is written.
    time.sleep(5)
    return typed, shown, edited


def measure(served: list[str], rows: int) -> None:
    lines = (ROOT / "examples/reviews.jsonl").read_text("utf-8").splitlines()[:rows]
    with opened(*served) as page:
        found = [waits(page, json.loads(line)["text"]) for line in lines]
    names = [
        "Probabilities, after the last key",
        "The first attempt, after asking",
        "The first edit, after asking",
    ]
    columns = zip(names, zip(*found, strict=True), strict=True)
    table = [[name, f"{median(times):.2f}", f"{max(times):.2f}"] for name, times in columns]
    print_table(["Seconds", "Median", "Longest"], table)


def take_picture(served: list[str], run: Path, picture: Path) -> None:
    """Three edits are accepted, in a copy of the run, and the fourth is being corrected."""
    with (
        TemporaryDirectory() as folder,
        opened(served[0], shutil.copytree(run, Path(folder, run.name)), *served[1:]) as page,
    ):
        page.click("#current h3")
        for number in range(1, 4):
            page.keyboard.type("aa")
            page.wait_for_selector(f"#edits li:nth-child({number + 1}) [aria-current]")
        page.keyboard.press("c")
        page.wait_for_selector("#judged .diff")
        page.screenshot(path=picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--predictor", default=DISTILBERT)
    parser.add_argument("--rows", type=int, default=12)
    parser.add_argument("--run", type=Path, help="an unreviewed run of at least four edits")
    parser.add_argument("--picture", type=Path)
    args, flags = parser.parse_known_args()  # The others go to mice-serve.
    served = [args.predictor, *flags]
    if bool(args.run) != bool(args.picture):
        sys.exit("Give --run and --picture together.")
    if args.picture:
        take_picture(served, args.run, args.picture)
    else:
        measure(served, args.rows)


if __name__ == "__main__":
    main()
