"""Going through the rows that are not done yet, and keeping the run folder up to date."""

import logging
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing

import numpy as np

from mice_allennlp.atomic import write_json
from mice_allennlp.errors import MiceError
from mice_allennlp.explanation import Explanation
from mice_allennlp.reports.summary import Summary
from mice_allennlp.reports.terminal import Progress
from mice_allennlp.runs.folder import RunFolder
from mice_allennlp.runs.reporting import report
from mice_allennlp.runs.selection import Selection
from mice_allennlp.tasks import Row

logger = logging.getLogger(__name__)

Job = tuple[int, Row]
Jobs = Iterable[Job]
Results = Generator[list[Explanation], None, None]

_SECONDS_BETWEEN_METRICS = 1.0


def carry_on(
    folder: RunFolder, rows: Selection, work: Callable[[Jobs], Results], all_labels: bool = False
) -> None:
    """`work` turns rows into their records, in any order."""
    done = np.zeros(rows.total, dtype=bool)
    done[folder.edits.tidy(all_labels, keep_errors=False)] = True
    summary = Summary(folder.edits, folder.state())
    if done.any():
        logger.warning("Carrying on: %d of %d rows are done already.", done.sum(), len(rows))

    def jobs() -> Iterator[Job]:
        return ((index, placed.row) for index, placed in rows if not done[index])

    written = -np.inf
    try:
        if done.sum() < len(rows):
            with Progress(len(rows), int(done.sum())) as progress, closing(work(jobs())) as results:
                for records in results:
                    folder.edits.append(records)
                    summary.add(records)
                    progress.show(records)
                    if time.monotonic() > written + _SECONDS_BETWEEN_METRICS:
                        write_json(folder.path / "metrics.json", summary.figures())
                        written = time.monotonic()
    finally:
        write_json(folder.path / "metrics.json", summary.figures())
    folder.edits.tidy(all_labels, keep_errors=True)
    report(folder)
    if summary.counts["error"] and not summary.counts["flipped"] + summary.counts["not_flipped"]:
        raise MiceError(f"every row failed. {folder.log} has the tracebacks.")
