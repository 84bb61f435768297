"""All that is worked out from a run's records, for the page, the terminal and a notebook."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.findings.comparison import Comparison, Replayed
from mice_allennlp.findings.wording import counted
from mice_allennlp.reports import charts, tables
from mice_allennlp.reports.probes import ProbeFigures
from mice_allennlp.reports.run import Run
from mice_allennlp.reports.summary import Summary
from mice_allennlp.reports.views import Examples, facets
from mice_allennlp.reports.words import audit as audit_words
from mice_allennlp.reports.words import comparison, label_order, performance, probes, search
from mice_allennlp.reports.words.finding import Finding


class Findings:
    """It goes through the records many times, so that they need not fit in memory."""

    def __init__(self, run: Run) -> None:
        self.summary, self.decisions = Summary(run.records, run.facts), run.decisions
        # A run in progress grows meanwhile, so each pass stops where the first one did.
        self.records = records = partial(islice, run.records, self.summary.lines)
        self.audit: AuditFindings | None = None
        if audit := run.audit:
            first = next((each for each in records() if each.original_probs), Explanation())
            found = AuditFindings.from_dict(audit)
            self.audit = audit_words.with_label_names(found, first.label_name)
        self.probes = ProbeFigures(() if audit else records())
        self.comparison = Comparison.of(() if audit else records())
        self.replayed = Replayed.among(run.facts)
        self.is_search = not (audit or self.probes or self.comparison)
        self.sentences = [*self._sentences(), *self._reviewed()]
        viewed = (each for top in self.sentences for each in (top, *top.details, *top.folded))
        self.examples = {each: Examples(each.view) for each in viewed if each.view}
        # An audit may have thousands of findings, and each names its own records.
        by_line = defaultdict(list)
        for examples in self.examples.values():
            for line in examples.places or [None]:
                by_line[line].append(examples)
        for position, record in enumerate(records()):
            has = facets(record, run.decisions.on(record).decision)
            for examples in (*by_line[None], *by_line.get(position, ())):
                examples.offer(position, record, has)

    @property
    def headline(self) -> str:
        return " ".join([*comparison.accuracy(self.replayed), self._scope()])

    def _scope(self) -> str:
        summary = self.summary
        if self.audit:
            return audit_words.headline(self.audit)
        if self.comparison:
            return comparison.headline(summary)
        if self.probes:
            return probes.headline(self.probes, summary)
        each = f", {counted(summary.lines, 'contrast')}" if summary.lines > summary.rows else ""
        return f"{counted(summary.rows, 'row')}{each}: {summary.statuses()}"

    @property
    def notice(self) -> str | None:
        """What must be known before the findings are believed."""
        if self.audit:
            few = "These rows are few, so take what follows as hints, and audit more of them."
            return few if self.audit.tested.few else None
        done, missing = self.summary.rows, self.summary.rows_missing
        if missing and self.comparison:
            return (
                f"The first run was not finished, so {missing:,} of its rows are not compared. "
                "Run its command again, and then compare again."
            )
        if missing:
            return (
                f"This run is not finished: {done:,} of {done + missing:,} rows are done. "
                "If it has stopped, run its command again."
            )
        return None

    @property
    def charts(self) -> list[charts.Chart]:
        if self.audit:
            return charts.of_audit(self.audit)
        return charts.of_search(self.summary) if self.is_search else []

    @property
    def tables(self) -> list[tables.Table]:
        if compared := self.replayed.performance:
            return [performance.table(compared)]
        return tables.of_audit(self.audit) if self.audit else []

    def _sentences(self) -> Iterator[Finding]:
        yield from label_order.findings(self.records(), self.audit)
        yield from comparison.performance(self.replayed)
        if self.audit:
            yield from audit_words.findings(self.audit)
            return
        if self.is_search:
            yield from search.findings(self.summary)
        if self.comparison:
            yield from comparison.findings(self.comparison)
        yield from probes.findings(self.probes)
        for rows, fate, view in (
            (self.summary.errors, "failed with an error", {"status": "error"}),
            (self.probes.refused, "could not be probed", {"refused": "1"}),
        ):
            if rows:
                causes = [Finding(line) for line in rows.lines()]
                text = f"{counted(len(rows), 'row')} {fate}."
                yield Finding(text, view, causes, is_alarming=True)

    def _reviewed(self) -> Iterator[Finding]:
        records = self.records() if self.decisions else ()
        for decision, count in Counter(self.decisions.on(r).decision for r in records).items():
            if decision:
                text = f"A reviewer {decision} {counted(count, 'edit')}."
                yield Finding(text, {"decision": decision}, is_brief=True)
