"""An audit's findings, measured again on a second model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace as changed
from typing import Literal, TypeVar

from msgspec.structs import replace

from mice_allennlp.audits import alone, probing
from mice_allennlp.audits.gates import limit_for, with_model
from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.audit import Alone, AuditFindings, ProbeFinding
from mice_allennlp.findings.cues import LEAST_EFFECT, CueFinding, Earlier, measured
from mice_allennlp.findings.finding import EXAMPLES, Finding

Found = TypeVar("Found", bound=Finding)


def to_replay(records: Iterable[Explanation]) -> Iterator[Explanation]:
    """
    The gate asks whether the shortcuts are gone and nothing else broke. So where a built-in probe
    failed already, which its own command tests, the change neither passes nor fails.
    """
    return (changed(r, expects=None) if r.fails and r.probe != "cue" else r for r in records)


def replayed(
    found: AuditFindings,
    records: Sequence[Explanation],
    name: Callable[[str], str],
    model: Sequence[str],
) -> AuditFindings:
    """
    `records` are the audit's own, in their order, with the second model's scores. `name` gives
    that model's name for a label of the first, and `model` is its `model_words`.
    """

    def own(finding: Finding) -> Sequence[Explanation]:
        return records[slice(*finding.records)]

    def placed(now: Found, first: Finding, should_flip: bool | None = None) -> Found:
        """With a command for the second model. Its failures lead the examples, new ones first."""
        lines = first.lines
        if should_flip is not None:
            lines.sort(key=lambda n: (records[n].flipped == should_flip, not records[n].fails))
        command = first.command and with_model(first.command, found.tested.predictor, model)
        return replace(now, records=first.records, examples=lines[:EXAMPLES], command=command)

    def cue(first: CueFinding) -> CueFinding:
        earlier = Earlier(first.effect, first.interval, first.flip_rate)
        now = replace(first, label=name(first.label), first=earlier, errors=0, fixed=0)
        now = measured(now, own(first)[: first.trials], found.tested.cues)
        now.without, now.outcome = None, _outcome(first, now)
        return placed(now, first, None if first.kind == "reason" else False)

    def part(first: Alone) -> Alone:
        right = [not record.is_mistake for record in own(first)]
        now = alone.measured(own(first), first.inputs, first.blanked, sum(right) / len(right))
        now.first = {"accuracy": first.accuracy}
        return placed(now, first)

    def probe(first: ProbeFinding) -> ProbeFinding:
        now = probing.measured(own(first), first.name, first.expects)
        now.first = {"flips": first.flips}
        return placed(now, first, first.expects == "move")

    return AuditFindings(
        cues=list(map(cue, found.cues)),
        confusions=[],
        doubtful=[],
        alone=list(map(part, found.alone)),
        probes=list(map(probe, found.probes)),
        tested=replace(found.tested, predictor=list(model), replayed=True),
    )


def _outcome(
    first: CueFinding, now: CueFinding
) -> Literal["gone", "undirected", "weaker", "remains"]:
    """A cue is not gone while it fails its test, which counts flips in any direction."""
    limit = limit_for(first)
    pushes = now.effect >= max(LEAST_EFFECT, first.effect / 10)
    if pushes or now.flip_rate > max(limit, first.flip_rate / 2):
        is_weaker = now.interval[1] < first.effect or now.strength < first.strength / 2
        return "weaker" if is_weaker else "remains"
    halves = [now.taken_out] if first.form == "pattern" else [now.taken_out, now.put_in]
    still_flips = any(half.flips > limit * half.rows for half in halves)
    return "undirected" if still_flips and first.kind != "reason" else "gone"
