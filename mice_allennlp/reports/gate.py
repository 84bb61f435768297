"""The rate that `--fail-above` and `failure_rate` test."""

from collections.abc import Iterable, Mapping
from typing import Any

from mice_allennlp.explanation import Explanation
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports.comparison import Comparison
from mice_allennlp.reports.probes import ProbeFigures
from mice_allennlp.reports.summary import Summary

# What the check of a comparison knows of an audit, beyond its records.
FACTS = ("lacking", "has_same_scores", "lead_left")


def failure_rate_of(records: Iterable[Explanation], facts: Mapping[str, Any]) -> float:
    """It goes through `records` several times."""
    return failure_rate(
        records, Summary(records, facts), ProbeFigures(records), Comparison(records)
    )


def failure_rate(
    records: Iterable[Explanation], summary: Summary, probes: ProbeFigures, comparison: Comparison
) -> float:
    """A row with no result could have been a failure, so then there is no rate."""
    run, then = ("the first run", ", and compare again") if comparison else ("the run", "")
    facts = summary.facts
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
    if facts.get("lacking"):
        raise MiceError(f"there is no failure rate, since in the audit {facts['lacking']}")
    rates = [(comparison or probes).failure_rate, facts.get("lead_left")]
    if (rate := max((each for each in rates if each is not None), default=None)) is None:
        raise MiceError(
            "there was nothing to measure: a probe matched no row, or no compared flip was "
            "brittle or meaningful."
        )
    if rate < 1 and (label := _only_label(records, needs_gold=bool(comparison))):
        raise MiceError(
            f'the {"second " * bool(comparison)}model gives "{label}" for every text, so no change '
            "could flip it. Check the model, and use rows of several labels or with gold labels."
        )
    if not rate and facts.get("has_same_scores"):
        raise MiceError(
            "the second model gives the audited model's own scores, so the comparison shows "
            "nothing. Name the new model."
        )
    return rate


def _only_label(records: Iterable[Explanation], needs_gold: bool) -> str | None:
    """The one label that a model always gives, unless the gold labels bear it out."""
    given, gold = set(), set()
    for record in (each for each in records if each.original_probs):
        given.add(record.original_label)
        gold |= {record.gold_label} - {None}
        if record.flipped or len(given) > 1:
            return None
    return next(iter(given), None) if gold - given or (needs_gold and not gold) else None
