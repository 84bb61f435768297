"""The workbench's waits as the page's user has them, in Chromium, on the demo's sentences."""

import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright
from runs import DISTILBERT, ROOT, print_table


def seconds_until(page, action, selector: str) -> float:
    started = time.perf_counter()
    action()
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector, polling=10)
    return time.perf_counter() - started


def waits(page, url: str, text: str) -> tuple[float, float]:
    page.goto(url)
    box = page.locator("textarea[name=text]")
    typed = seconds_until(page, lambda: box.fill(text), "#probabilities .predicted")
    page.wait_for_selector("#words button")
    edited = seconds_until(page, lambda: page.dispatch_event("#go", "click"), "#result .diff")
    page.goto("about:blank")  # That stops the search for other edits.
    time.sleep(1)
    return typed, edited


def main() -> None:
    lines = (ROOT / "examples/reviews.jsonl").read_text("utf-8").splitlines()
    command = [Path(sys.executable).with_name("mice-serve"), DISTILBERT, "--port", "0"]
    command += ["--editor", "google-t5/t5-small"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(bypass_csp=True)
                found = [waits(page, url, json.loads(line)["text"]) for line in lines]
        finally:
            server.terminate()
    names = ["Probabilities, after the last key", "The first edit, after asking"]
    columns = zip(names, zip(*found, strict=True), strict=True)
    table = [[name, f"{median(times):.2f}", f"{max(times):.2f}"] for name, times in columns]
    print_table(["Seconds", "Median", "Longest"], table)


if __name__ == "__main__":
    main()
