"""An audit's findings, measured again on a second model."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

from msgspec.structs import replace

from mice_allennlp.audits.gates import Gates
from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.findings.cues import LEAST_EFFECT, CueFinding, Earlier, measured
from mice_allennlp.findings.finding import EXAMPLES, Finding, Gate, Measure

Found = TypeVar("Found", bound=Finding)


def replayed(
    found: AuditFindings,
    records: Sequence[Explanation],
    name: Callable[[str], str],
    model: list[str],
) -> AuditFindings:
    """
    `records` are the audit's own, in their order, with the second model's scores. `name` gives
    that model's name for a label of the first, and `model` is its `model_words`.
    """
    gates = Gates(model, found.tested.data, found.tested.folder)

    def placed(now: Found, first: Finding, gate: Gate | None) -> Found:
        """With the first model's test, for the second. Its failures lead, the new ones first."""
        should_flip = getattr(first, "expects", None) == "move"
        failing = {n for n in first.lines if records[n].flipped != should_flip}
        lines = sorted(first.lines, key=lambda n: (not records[n].fails, n not in failing))
        return replace(
            now, records=first.records, examples=lines[:EXAMPLES], command=gates.command(gate)
        )

    def cue(first: CueFinding) -> CueFinding:
        earlier = Earlier(first.effect, first.interval, first.flip_rate)
        now = replace(first, label=name(first.label), first=earlier, errors=0, fixed=0)
        now = measured(now, records[slice(*first.records)][: first.trials], found.tested.cues)
        now.without, now.outcome = None, _outcome(first, now)
        return placed(now, first, first.gate())

    def measure(first: Measure) -> Measure:
        now = first.again(records[slice(*first.records)])
        now.first = {first.figure: getattr(first, first.figure)}
        return placed(now, first, first.gate(found.measures))

    return AuditFindings(
        cues=list(map(cue, found.cues)),
        confusions=[],
        doubtful=[],
        measures=list(map(measure, found.measures)),
        tested=replace(found.tested, predictor=model, replayed=True),
    )


def _outcome(
    first: CueFinding, now: CueFinding
) -> Literal["gone", "undirected", "weaker", "remains"]:
    """
    A cue is not gone while it fails its test, which counts flips in any direction; nor for merely
    slipping under the least effect that is told.
    """
    least = min(LEAST_EFFECT, first.effect / 2) if first.effect >= LEAST_EFFECT else LEAST_EFFECT
    pushes = now.effect >= max(least, first.effect / 10)
    if pushes or now.flip_rate > max(first.limit, first.flip_rate / 2):
        is_weaker = now.interval[1] < first.effect or now.strength < first.strength / 2
        return "weaker" if is_weaker else "remains"
    halves = [now.taken_out] if first.form == "pattern" else [now.taken_out, now.put_in]
    still_flips = any(half.flips > first.limit * half.rows for half in halves)
    return "undirected" if still_flips and first.kind != "reason" else "gone"
