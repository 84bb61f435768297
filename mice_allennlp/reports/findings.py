"""All that is worked out from a run's records, for the page, the terminal and the files."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from mice_allennlp.explanation import Explanation
from mice_allennlp.reports.artifacts import Artifacts, Thresholds
from mice_allennlp.reports.comparison import Comparison
from mice_allennlp.reports.decisions import Decisions
from mice_allennlp.reports.gate import NoRate, failure_rate
from mice_allennlp.reports.probes import ProbeFigures
from mice_allennlp.reports.summary import Summary

_LEADING_WORDS = 5


class Words(NamedTuple):
    """The words that enough flips of one kind removed."""

    verdict: str
    label: str
    rows: list[dict[str, Any]]


class Findings:
    """`records` goes through them anew at each call, so that they need not fit in memory."""

    def __init__(
        self,
        summary: Summary,
        records: Callable[[], Iterable[Explanation]],
        thresholds: Thresholds,
        decisions: Decisions,
    ) -> None:
        self.summary, self.decisions = summary, decisions
        self.artifacts = Artifacts(records(), thresholds)
        self.probes, self.comparison = ProbeFigures(records()), Comparison(records())
        self.decided = (
            Counter(decisions.on(r).decision for r in records()) if decisions else Counter()
        )
        del self.decided[None]

    @property
    def is_search(self) -> bool:
        return not (self.probes or self.comparison)

    @property
    def causes(self) -> list[str]:
        """Why rows have no result."""
        return [*self.summary.errors.lines(), *self.probes.refused.lines()]

    @property
    def unfinished(self) -> str | None:
        """What is missing, and how to get it."""
        done, missing = self.summary.rows, self.summary.rows_missing
        if missing and self.comparison:
            return (
                f"The first run was not finished, so {missing:,} of its rows are not compared. "
                "Run its command again, and then compare again."
            )
        if missing:
            return f"This run is not finished: {done:,} of {done + missing:,} rows are done."
        return None

    def supported_words(self) -> list[Words]:
        """Removals, since insertions show the editor's habits too. The shortcuts come first."""
        tables = self.artifacts.by_verdict() or {"": self.artifacts.by_label()}
        found = (
            Words(
                verdict,
                label,
                [row for row in each["removed"] if not row["few_edits"]][:_LEADING_WORDS],
            )
            for verdict, labels in tables.items()
            for label, each in labels.items()
        )
        return [words for words in found if words.rows]

    def files(self) -> dict[str, dict[str, Any]]:
        files = {"artifacts.json": self.artifacts.to_dict()}
        if self.probes:
            files["probes.json"] = self.probes.to_dict()
        if self.comparison:
            files["comparison.json"] = {**self.comparison.to_dict(), "failure_rate": None}
            with suppress(NoRate):
                rate = failure_rate(self.summary, self.probes, self.comparison)
                files["comparison.json"]["failure_rate"] = rate
        return files
