"""Going through the rows that are not done yet, and keeping the run folder up to date."""

import logging
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing

import numpy as np

from mice_allennlp.concurrency.watch import Step
from mice_allennlp.explaining.row_search import RowSearch
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import write_json
from mice_allennlp.jobs.selection import Cases
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports.live import LiveRows
from mice_allennlp.reports.progress import Progress
from mice_allennlp.reports.reporting import report
from mice_allennlp.reports.summary import Summary
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.recording import record_of

logger = logging.getLogger(__name__)

Results = Generator[list[Explanation], None, None]

_SECONDS_BETWEEN_METRICS = 1.0


def run(
    folder: RunFolder,
    rows: Cases,
    work: Callable[[Iterable[Case]], Results],
    all_labels: bool = False,
    shown: bool = True,
) -> None:
    """`work` turns rows into their records, in any order. If not `shown`, none is printed."""
    done = np.zeros(rows.total, dtype=bool)
    done[folder.edits.tidy(all_labels, keep_errors=False)] = True
    summary = Summary(folder.edits, folder.state())
    if done.any():
        logger.warning("Resuming: %d of %d rows are done already.", done.sum(), len(rows))
    left = (case for case in rows if not done[case.index])
    written = -np.inf
    try:
        if done.sum() < len(rows):
            with Progress(len(rows), int(done.sum())) as progress, closing(work(left)) as results:
                for records in results:
                    folder.edits.append(records)
                    summary.add(records)
                    progress.show(records if shown else [])
                    if time.monotonic() > written + _SECONDS_BETWEEN_METRICS:
                        write_json(folder.path / "metrics.json", summary.figures() | folder.usage())
                        written = time.monotonic()
    finally:
        write_json(folder.path / "metrics.json", summary.figures() | folder.usage())
    folder.edits.tidy(all_labels, keep_errors=True)
    report(folder)
    if summary.errors and not summary.counts["flipped"] + summary.counts["not_flipped"]:
        rows_tried = "every row" + " that was not skipped" * (len(summary.errors) < summary.rows)
        cause = summary.errors.lines()[0]
        raise MiceError(f"{rows_tried} failed. {cause} {folder.log} has the tracebacks.")


def explained(search: RowSearch, cases: Iterable[Case]) -> Results:
    """Each row's records as it finishes. Until then, a terminal shows its smallest flip."""

    def on_step(case: Case, step: Step) -> None:
        live.add(case.index, str(record_of(case).name), step)

    results = search.results(cases, search.request, on_step)
    with LiveRows().shown() as live, closing(results):
        for records in results:
            live.finish(records[0].index)
            yield records
