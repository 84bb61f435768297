"""What `--fail-above` and `--max-drop` test of a probe or a comparison."""

from collections.abc import Iterable, Mapping
from typing import Any

from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.comparison import Comparison, Replayed
from mice_allennlp.findings.worst import Worst
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports.probes import ProbeFigures
from mice_allennlp.reports.summary import Summary


def failure_rate_of(records: Iterable[Explanation], facts: Mapping[str, Any]) -> float:
    """It goes through `records` several times."""
    return failure_rate(
        records, Summary(records, facts), ProbeFigures(records), Comparison.of(records)
    )


def failure_rate(
    records: Iterable[Explanation], summary: Summary, probes: ProbeFigures, comparison: Comparison
) -> float:
    replayed = Replayed.among(summary.facts)
    _require_results("failure rate", summary, probes, bool(comparison))
    rates = [(comparison or probes).failure_rate, replayed.lead_left]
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
    if not rate and replayed.has_same_scores:
        raise MiceError(
            "the second model gives the audited model's own scores, so the comparison shows "
            "nothing. Name the new model."
        )
    return rate


def largest_drop(records: Iterable[Explanation], facts: Mapping[str, Any]) -> Worst:
    """In accuracy or in a label's recall, from the first model of a comparison to the second."""
    _require_results("drop to measure", Summary(records, facts), ProbeFigures(records), True)
    if not (replayed := Replayed.among(facts)).performance:
        cause = replayed.unmeasured_because or "Compare these records with a second model first."
        raise MiceError(f"there is no drop to measure. {cause}")
    return replayed.performance.largest_drop()


def _require_results(what: str, summary: Summary, probes: ProbeFigures, is_replay: bool) -> None:
    """A row with no result could have been a failure."""
    run, then = ("the first run", ", and compare again") if is_replay else ("the run", "")
    if causes := [*summary.errors.lines(), *probes.refused.lines()]:
        raise MiceError(
            f"there is no {what}, since not every row has a result. {causes[0]} "
            f"Remove the cause and repeat {run}{then}."
        )
    if missing := summary.rows_missing:
        raise MiceError(
            f"there is no {what}, since {run} lacks {missing:,} of its rows. "
            f"Run its command again to finish it{then}."
        )
    if lacking := summary.facts.get("lacking"):
        raise MiceError(f"there is no {what}, since in the audit {lacking}")


def _only_label(records: Iterable[Explanation], needs_gold: bool) -> str | None:
    """The one label that a model always gives, unless the gold labels bear it out."""
    given, gold = set(), set()
    for record in (each for each in records if each.original_probs):
        given.add(record.original_label)
        gold |= {record.gold_label} - {None}
        if record.flipped or len(given) > 1:
            return None
    return next(iter(given), None) if gold - given or (needs_gold and not gold) else None
