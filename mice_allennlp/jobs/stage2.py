"""Going through the rows that are not done yet, and keeping the run folder up to date."""

import logging
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing

import numpy as np

from mice_allennlp.explaining.row_search import RowSearch
from mice_allennlp.explanation import Explanation
from mice_allennlp.files.atomic import write_json
from mice_allennlp.jobs.selection import Selection
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports.progress import Progress
from mice_allennlp.reports.reporting import report
from mice_allennlp.reports.summary import Summary
from mice_allennlp.store.run_folder import RunFolder
from mice_allennlp.tasks import Row
from mice_allennlp.tasks.case import Case

logger = logging.getLogger(__name__)

Job = tuple[int, Row]
Jobs = Iterable[Job]
Results = Generator[list[Explanation], None, None]

_SECONDS_BETWEEN_METRICS = 1.0


def run(
    folder: RunFolder,
    rows: Selection,
    work: Callable[[Jobs], Results],
    all_labels: bool = False,
    shown: bool = True,
) -> None:
    """`work` turns rows into their records, in any order. If not `shown`, none is printed."""
    done = np.zeros(rows.total, dtype=bool)
    done[folder.edits.tidy(all_labels, keep_errors=False)] = True
    summary = Summary(folder.edits, folder.state())
    if done.any():
        logger.warning("Resuming: %d of %d rows are done already.", done.sum(), len(rows))
    jobs = ((index, placed.row) for index, placed in rows if not done[index])
    written = -np.inf
    try:
        if done.sum() < len(rows):
            with Progress(len(rows), int(done.sum())) as progress, closing(work(jobs)) as results:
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


def explained(search: RowSearch, jobs: Jobs) -> Results:
    """A run's lines for rows that have been checked, as each row finishes."""
    cases = (Case.read(search.task, row, index) for index, row in jobs)
    return search.results(cases, search.request)
