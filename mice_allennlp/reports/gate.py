"""The rate that `--fail-above` and `failure_rate` test."""

from collections.abc import Iterable, Mapping
from typing import Any

from mice_allennlp.explanation import Explanation
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports.comparison import Comparison
from mice_allennlp.reports.probes import ProbeFigures
from mice_allennlp.reports.summary import Summary


def failure_rate_of(records: Iterable[Explanation], facts: Mapping[str, Any]) -> float:
    """It goes through `records` several times."""
    return failure_rate(Summary(records, facts), ProbeFigures(records), Comparison(records))


def failure_rate(summary: Summary, probes: ProbeFigures, comparison: Comparison) -> float:
    """A row with no result could have been a failure, so then there is no rate."""
    run, then = ("the first run", ", and compare again") if comparison else ("the run", "")
    if causes := [*summary.errors.lines(), *probes.refused.lines()]:
        raise MiceError(
            f"there is no failure rate, since not every row has a result. {causes[0]} "
            f"Remove the cause and repeat {run}{then}."
        )
    if missing := summary.rows_missing:
        raise MiceError(
            f"there is no failure rate, since {run} lacks {missing:,} of its rows. "
            f"Run its command again to finish it{then}."
        )
    if (rate := (comparison or probes).failure_rate) is None:
        raise MiceError(
            "there was nothing to measure: a probe matched no row, or no compared flip was "
            "brittle or meaningful."
        )
    return rate
