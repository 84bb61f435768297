"""A repair's findings, for the terminal, the page and a notebook."""

import json
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from rich.text import Text

from mice_allennlp.explanation import check_version
from mice_allennlp.files.atomic import replacing
from mice_allennlp.files.paths import shareable
from mice_allennlp.findings.repair import RepairFindings
from mice_allennlp.messages.errors import MiceError, at, reported_as
from mice_allennlp.reports import page
from mice_allennlp.reports.terminal import aligned
from mice_allennlp.reports.words import repair as words
from mice_allennlp.store.stored_run import StoredRun
from mice_allennlp.text.diffs import console, printable

_TABLE_ROWS, _WIDEST = 24, 120


class Repair:
    """
    What `repair` returns. `print` and a notebook give what it gained and what it cost. `model` and
    `train_data` are the paths of the new model and of its rows, or `None` if nothing beat yours.
    `command` is the test that holds the gain, and `findings` is `repair.json`.

        found = Repair.open("mice_runs/held_out_repair")
        found.findings["proof"]["gains"]["spread"]
    """

    def __init__(self, folder: Path, findings: dict[str, Any]) -> None:
        self.folder, self.findings = folder, findings
        self._found = found = msgspec.convert(findings, RepairFindings)
        self.model = folder / found.model if found.model else None
        self.train_data = folder / found.train_data if found.train_data else None
        self.command = found.command

    @classmethod
    def open(cls, folder: str | PathLike) -> "Repair":
        """
        The folder of `mice-repair`.

            Repair.open("mice_runs/held_out_repair").model
        """
        if not (file := Path(folder).expanduser() / "repair.json").is_file():
            raise MiceError(f"{folder}: it has no repair.json. Run its repair again to finish it.")
        with reported_as(f"{file}: it is damaged", "Delete it, and repair again."), at(file):
            findings = json.loads(file.read_bytes())
            check_version(findings["format_version"])
            return cls(file.parent, findings)

    def draw(self) -> "Repair":
        """
        Writes `report.html` anew.

            Repair.open("mice_runs/held_out_repair").draw()
        """
        title = StoredRun(self.folder).state().get("title", "Repair")
        with replacing(self.folder / "report.html") as file:
            file.write_text(self._html(title), "utf-8", "backslashreplace")
        return self

    def show(self) -> None:
        """
        Prints it as the command does.

            repair(pipeline, held_out, training).show()
        """
        out = console()
        for line in (Text(), *self._lines()):
            # A command must survive copying, and a log's line searching.
            out.print(line, soft_wrap=line.no_wrap or not out.is_terminal)

    def _handed_over(self) -> dict[str, Any]:
        test = "As a test" if self.model else "To prove it"
        files = {"Model": self.model, "Training rows": self.train_data}
        named = {name: shareable(path) for name, path in files.items() if path}
        return named | ({test: self.command} if self.command else {})

    def _lines(self) -> Iterator[Text]:
        yield from (Text(printable(words.headline(self._found)), "bold"), Text())
        for finding in words.findings(self._found):
            yield Text(printable(finding.text))
            yield from (Text(f"    {printable(line)}", "dim") for line in finding.figures)
        if table := words.table(self._found) or words.tried(self._found):
            yield from (Text(), *aligned(table, _TABLE_ROWS, _WIDEST))
        yield Text()
        for name, value in (self._handed_over() | {"Report": self.folder / "report.html"}).items():
            yield Text(f"{name}: {printable(str(value))}", no_wrap=True)

    def _html(self, title: str | None) -> str:
        """With a `title`, a whole page, which links to the audits."""
        found, audits = self._found, {"audit": "your model", "new_audit": "the new model"}
        template = page.environment().get_template("repair_page.html" if title else "repair.html")
        return template.render(
            title=title,
            headline=words.headline(found),
            sentences=words.findings(found),
            tables=filter(None, [words.table(found), words.tried(found)]),
            handed_over=self._handed_over(),
            audits={k: v for k, v in audits.items() if (self.folder / k / "report.html").exists()},
        )

    def __str__(self) -> str:
        return "\n".join(line.plain for line in self._lines())

    def __repr__(self) -> str:
        return f"<Repair: {self._found.outcome}, in {self.folder}>"

    def _repr_html_(self) -> str:
        return self._html(None)
