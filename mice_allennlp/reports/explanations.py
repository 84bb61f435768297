"""Many records, for a notebook."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, overload

from mice_allennlp.explanation import VERDICTS, Explanation
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.reports import page, terminal
from mice_allennlp.reports.artifacts import Artifacts, Thresholds
from mice_allennlp.reports.data_frame import data_frame
from mice_allennlp.reports.findings import Findings
from mice_allennlp.reports.gate import failure_rate_of, largest_drop
from mice_allennlp.reports.probes import ProbeFigures
from mice_allennlp.reports.reporting import save
from mice_allennlp.reports.run import Run
from mice_allennlp.reports.summary import Summary
from mice_allennlp.store.export import check_format, export
from mice_allennlp.store.label_column import LabelColumn
from mice_allennlp.store.overwriting import checked_target
from mice_allennlp.store.stored_run import StoredRun


class Explanations(Sequence[Explanation]):
    """
    The records of a search, a probe or a comparison, as a sequence. `print` shows the findings,
    and a notebook shows the first edits too.

        found = explainer.explain_many(["A dull film.", "A lovely score."])
        print(found.filter(verdict="meaningful"))
    """

    def __init__(self, records: Iterable[Explanation] = ()) -> None:
        self._records = list(records)
        self._run = Run(self._records)  # with all of its records, which a filter leaves as they are
        self._folder: StoredRun | None = None
        self._table: Any = None

    @classmethod
    def open(cls, folder: str | PathLike) -> "Explanations":
        """
        A run folder, whichever command wrote it.

            Explanations.open("mice_runs/reviews").to_pandas()
        """
        stored = StoredRun(Path(folder))
        stored.require_edits()
        run = Run.stored(stored)
        opened, audited = cls(run.records), None if run.audited is None else list(run.audited)
        opened._run = replace(run, records=opened._records, audit=None, audited=audited)
        opened._folder = stored
        return opened

    @classmethod
    def of_a_job(
        cls,
        records: Iterable[Explanation],
        facts: Mapping[str, Any],
        sources: Iterable[Any] = (),
        first: Iterable[Explanation] = (),
        rows: Any = None,
        audited: list[Explanation] | None = None,
    ) -> "Explanations":
        """
        With the `facts` and the `audited` rows of a `Run`. The `sources` that name a file are its
        inputs. A comparison takes the inputs and decisions of the `first` run. If the `rows` that
        they came from are pandas', `to_pandas` keeps their index.
        """
        made = first.with_records(records) if isinstance(first, Explanations) else cls(records)
        paths = [os.path.expanduser(each) for each in sources if isinstance(each, (str, PathLike))]
        if (inputs := made._run.facts.get("inputs", [])) is not None:
            inputs = [*inputs, *map(os.path.abspath, filter(os.path.exists, paths))]
        made._run = replace(made.run, facts={"inputs": inputs, **facts}, audited=audited)
        made._table = rows.copy() if hasattr(rows, "iloc") else made._table
        return made

    @property
    def run(self) -> Run:
        return replace(self._run, records=self._records)

    def __len__(self) -> int:
        return len(self._records)

    @overload
    def __getitem__(self, index: int) -> Explanation: ...

    @overload
    def __getitem__(self, index: slice) -> "Explanations": ...

    def __getitem__(self, index: int | slice) -> "Explanation | Explanations":
        found = self._records[index]
        return self.with_records(found) if isinstance(found, list) else found

    def with_records(self, records: Iterable[Explanation]) -> "Explanations":
        """Other records of the same run."""
        part = copy.copy(self)
        part._records = list(records)
        return part

    def filter(
        self, test: Callable[[Explanation], Any] | None = None, **values: Any
    ) -> "Explanations":
        """
        Those that pass `test` and have these values.

            found.filter(lambda record: record.edit.size == 1, verdict="brittle")
        """
        if unknown := [key for key in values if not hasattr(Explanation(), key)]:
            raise MiceError(
                f"a record has no {quoted(unknown)}. It has {quoted(vars(Explanation()))}."
            )
        return self.with_records(
            record
            for record in self
            if all(getattr(record, key) == value for key, value in values.items())
            and (test is None or test(record))
        )

    def metrics(self) -> dict[str, Any]:
        """
        As `metrics.json`.

            found.metrics()["flip_rate"]
        """
        return Summary(self, self._run.facts).figures()

    def artifacts(self, max_minimality: float | None = None, min_count: int = 10) -> dict[str, Any]:
        """
        As `artifacts.json`.

            found.artifacts(min_count=3)["labels"]["negative"]["removed"]
        """
        return Artifacts(self, Thresholds.chosen(max_minimality, min_count)).to_dict()

    def groups(self) -> list[dict[str, Any]]:
        """
        A probe's figures for each group and direction, as in `probes.json`.

            [group for group in found.groups() if group["is_finding"]]
        """
        return ProbeFigures(self).to_dict()["groups"]

    @property
    def failure_rate(self) -> float:
        """Of a probe or a comparison: what `--fail-above` tests. It raises if rows lack results."""
        return failure_rate_of(self, self._run.facts)

    @property
    def largest_drop(self) -> float:
        """Of a comparison: what `--max-drop` tests. It raises without the evidence."""
        return largest_drop(self, self._run.facts).rate

    def to_pandas(self) -> Any:
        """
        A row for each record, with the index and the columns of the rows that were given. It leads
        with the edit, both labels, their probabilities and the verdict, and has no empty column.

            found.to_pandas().query("verdict == 'brittle'")["diff"]
        """
        return data_frame(self._records, self._table)

    def save(self, folder: str | PathLike) -> None:
        """
        Writes a run folder, with its report.

            found.save("mice_runs/from_a_notebook")
        """
        if not self._records:
            raise MiceError("there are no records to save.")
        save(self.run, StoredRun(Path(folder)))

    def export(
        self,
        file: str | PathLike,
        *,
        verdict: str | Sequence[str] | None = None,
        accepted: bool = False,
        other_labels: str | None = None,
        label_field: str | None = None,
        force: bool = False,
    ) -> None:
        """
        As `mice-report --export`. `force` lets it replace a file, though never an input or one of
        a run's own.

            found.export("more.csv", verdict="meaningful", other_labels="contrast")
        """
        verdicts = [verdict] if isinstance(verdict, str) else verdict
        if unknown := [each for each in verdicts or () if each not in VERDICTS]:
            raise MiceError(f"verdict is {quoted(unknown)}. Use one of {quoted(VERDICTS)}.")
        run = self._run
        path = checked_target(file, self._folder, run.facts.get("inputs", ()), force)
        check_format(file)
        column = LabelColumn.of_a_run(run.records, run.facts, label_field)
        export(path, self, run.decisions, column, verdicts, accepted, other_labels)

    def __str__(self) -> str:
        return terminal.findings_text(Findings(self.run))

    def __repr__(self) -> str:
        return f"<Explanations: {Summary(self, self._run.facts).statuses() or 'none'}>"

    def _repr_html_(self) -> str:
        return page.for_notebook(Findings(self.run), self)
