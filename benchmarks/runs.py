"""Running `mice` as a user would, for the benchmarks."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from mice_allennlp import Explanation

ROOT = Path(__file__).parents[1]
MICE = [sys.executable, "-m", "mice_allennlp"]
# The search for the smallest edit, with no judge.
UNJUDGED = {"find": "any", "judges": []}
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


class Run:
    """One run folder. A finished run is not repeated, and a stopped one resumes."""

    def __init__(self, folder: Path, *arguments: object) -> None:
        self.folder = folder
        self.command = [*MICE, *map(str, arguments), "-s", str(folder)]
        self._peak_file = folder / "peak_bytes.txt"

    def finish(self) -> "Run":
        if not self._peak_file.exists():
            process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)
            own = _most_unmapped(psutil.Process(process.pid))
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"{self.folder}: the run failed")
            resident = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            self._peak_file.write_text(f"{resident} {own}")
        return self

    @property
    def peak_gb(self) -> float:
        return int(self._peak_file.read_text().split()[0]) / 1e9

    @property
    def peak_unmapped_gb(self) -> float:
        """Without the pages of files, which the system drops when it needs the room."""
        return int(self._peak_file.read_text().split()[1]) / 1e9

    @property
    def metrics(self) -> dict:
        return json.loads((self.folder / "metrics.json").read_text())

    @property
    def records(self) -> list[Explanation]:
        lines = (self.folder / "edits.jsonl").read_bytes().splitlines()
        return [Explanation.from_dict(json.loads(line)) for line in lines]


def _most_unmapped(process: psutil.Process) -> int:
    """Until it ends."""
    most = 0
    while process.status() != psutil.STATUS_ZOMBIE:
        memory = process.memory_info()
        most = max(most, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.2)
    return most


def print_table(header: list[str], rows: list[list[object]]) -> None:
    """As Markdown, for the docs."""
    for cells in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, cells)) + " |")
    print()
