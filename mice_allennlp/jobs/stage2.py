"""Going through the rows that are not done yet, and keeping the run folder up to date."""

import json
import logging
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing

import numpy as np

from mice_allennlp.common.atomic import write_json
from mice_allennlp.common.errors import MiceError
from mice_allennlp.common.interleaving import interleaved
from mice_allennlp.common.timing import SECONDS
from mice_allennlp.explainer import Explainer, explain_row, rows_at_once
from mice_allennlp.explanation import Explanation
from mice_allennlp.jobs.folder import RunFolder
from mice_allennlp.jobs.selection import Selection
from mice_allennlp.recording import new_record, or_error
from mice_allennlp.reports.progress import Progress
from mice_allennlp.reports.summary import Summary
from mice_allennlp.request import Request
from mice_allennlp.store.reporting import report
from mice_allennlp.tasks import Row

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

    def jobs() -> Iterator[Job]:
        return ((index, placed.row) for index, placed in rows if not done[index])

    written = -np.inf
    try:
        if done.sum() < len(rows):
            with Progress(len(rows), int(done.sum())) as progress, closing(work(jobs())) as results:
                for records in results:
                    folder.edits.append(records)
                    summary.add(records)
                    progress.show(records if shown else [])
                    if time.monotonic() > written + _SECONDS_BETWEEN_METRICS:
                        write_json(folder.path / "metrics.json", summary.figures() | folder.usage())
                        written = time.monotonic()
    finally:
        logger.info("Seconds by part: %s", json.dumps(SECONDS))
        write_json(folder.path / "metrics.json", summary.figures() | folder.usage())
    folder.edits.tidy(all_labels, keep_errors=True)
    report(folder)
    if summary.errors and not summary.counts["flipped"] + summary.counts["not_flipped"]:
        rows_tried = "every row" + " that was not skipped" * (len(summary.errors) < summary.rows)
        cause = summary.errors.lines()[0]
        raise MiceError(f"{rows_tried} failed. {cause} {folder.log} has the tracebacks.")


def explained(explainer: Explainer, request: Request, jobs: Jobs, timeout: float) -> Results:
    """A run's lines for rows that have been checked, as each row finishes."""
    task = explainer.task
    outcomes = interleaved(
        lambda job: explain_row(explainer, job[1], request, job[0]),
        jobs,
        rows_at_once(explainer),
        timeout,
    )
    with closing(outcomes):
        for (index, row), outcome in outcomes:
            example = task.example(row)
            record = new_record(row, index, example, task.gold_label(row, example))
            yield or_error(outcome.result, record)
