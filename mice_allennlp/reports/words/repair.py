"""What a repair gained and what it cost."""

import shlex
from collections.abc import Iterator, Sequence

from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.findings.repair import CONTROL, Gains, Proof, RepairFindings, Shown, best
from mice_allennlp.findings.wording import counted, percent, quote
from mice_allennlp.messages.advice import flag
from mice_allennlp.reports.tables import Table
from mice_allennlp.reports.words import performance
from mice_allennlp.reports.words.cues import cue_name, short_name
from mice_allennlp.reports.words.finding import Finding
from mice_allennlp.reports.words.performance import line, went

_MOST_NAMED, _FEW_ROWS = 4, 200
_NONE = "so no model was written."


def plan(found: RepairFindings) -> str:
    """It is said before any training starts."""
    lines = [f"  {cue_name(cue)}, toward {cue.label}" for cue in found.cues]
    if fellows := found.fellow_terms:
        lines.append(f"  {counted(len(fellows), 'more term')} for groups of people")
    return "\n".join(["The shortcuts to train away:", *lines])


def headline(found: RepairFindings) -> str:
    if found.outcome == "no shortcut":
        return f"There is no clear shortcut to train away, {_NONE}"
    if found.outcome == "rows only":
        return "The training rows are ready, but unproven: this kind of model is yours to train."
    if found.outcome == "no gain":
        return f"Nothing beat your model, {_NONE}"
    assert found.proof
    if why := found.proof.gains.shortfall(allows_chance=True):
        return f"The best remedy did not hold on the rows of the proof, where {why}, {_NONE}"
    (remedy,) = (each.description for each in found.tried if each.remedy == found.remedy)
    return f"The model is repaired. The best remedy was to {remedy}."


def findings(found: RepairFindings) -> Iterator[Finding]:
    if found.proof:
        yield from _cues(found, found.proof.gains, found.proof.fixed)
        yield from _accuracy(found, found.proof)
    elif found.tried:
        nearest = max(found.tried, key=lambda each: each.gains.merit)
        why = nearest.gains.shortfall() or "refitting alone does as well"
        few = " More held-out rows may show a gain." * (found.rows.choosing < _FEW_ROWS)
        yield Finding(f"The best try was to {nearest.description}, but {why}.{few}")
        yield from _cues(found, nearest.gains, [])
    elif found.cues:
        yield Finding(
            f"The remedy {quote(str(found.remedy))} was applied to {_listed(found.cues)}. Train a "
            "model on the rows, and run the command below. Or pass --train-function, and every "
            "remedy is tried and the best one proven."
        )
    yield from map(Finding, _checks(found))
    if found.left_alone:
        yield Finding(
            f"Left alone, as no clear shortcuts: {_listed(found.left_alone)}. "
            f"To treat one, name it in --shortcut. {found.unjudged_because or ''}".strip()
        )
    yield Finding(_rows(found))


def table(found: RepairFindings) -> Table | None:
    if not (proof := found.proof):
        return None
    gains, names = proof.gains, {cue.text: short_name(cue) for cue in found.cues}
    title, header, (_, *rest) = performance.table(proof.performance, _label(found))
    rows = [line(f"Label changes with {names[cue.text]}", cue.flips) for cue in gains.cues]
    if gains.cues:
        rows.append(line("Accuracy, cues spread evenly", gains.spread))
        rows.append(line("Accuracy, cues taken out", gains.taken_out))
    return Table(title, header, [*rows, line("Accuracy, rows as they are", gains.accuracy), *rest])


def tried(found: RepairFindings) -> Table | None:
    """Each remedy, on the rows that chose among them."""
    if not found.tried:
        return None

    def shares(gains: Gains, side: str) -> list[str]:
        paired = gains.flips, gains.spread, gains.taken_out, gains.accuracy
        return [f"{getattr(each, side):.3f}" for each in paired]

    rows = [["Your model", *shares(found.tried[0].gains, "before"), ""]]
    for each in found.tried:
        verdict = "chosen" if each is best(found.tried) else each.gains.shortfall() or ""
        rows.append([each.remedy, *shares(each.gains, "after"), verdict])
    header = ["Remedy", "Label changes", "Accuracy, spread", "Taken out", "As they are", "Verdict"]
    return Table("The remedies, on the rows that chose among them", header, rows)


def _cues(found: RepairFindings, gains: Gains, fixed: Sequence[Shown]) -> Iterator[Finding]:
    known, pushes = {cue.text: cue for cue in found.cues}, []
    for change in gains.cues:
        before, after = (f"{effect:.2f}".replace("-0.00", "0.00") for effect in change.effects)
        cue = known[change.text]
        pushes.append(
            f"The effect of {short_name(cue)} on the probability of {cue.label} was {before}, and "
            f"is now {after}."
        )
    if pushes:
        name = cue_name(cue) if len(pushes) == 1 else f"any of the {len(pushes)} cues"
        text = (
            f"Putting in or taking out {name} changed the label in {percent(gains.flips.before)} "
            f"of rows, and now does in {percent(gains.flips.after)}."
        )
        yield Finding(text, figures=[*pushes, *map(_example, fixed)])


def _accuracy(found: RepairFindings, proof: Proof) -> Iterator[Finding]:
    gains = proof.gains
    text = f"On the rows as they are, accuracy {went(gains.accuracy)}."
    if gains.cues:
        text = f"With the cues spread evenly over the labels, accuracy {went(gains.spread)}. {text}"
    lead = gains.accuracy.before - gains.taken_out.before
    if gains.accuracy.change < 0 and lead >= -gains.accuracy.change / 2:
        text += (
            " Those rows share the shortcut, which pays there and will not on other data: without "
            f"the cues, your model gets {gains.taken_out.before:.3f} and the new one "
            f"{gains.taken_out.after:.3f}."
        )
    yield Finding(text)
    costs = " ".join(performance.costs(proof.performance, _label(found)))
    examples = list(map(_example, proof.broken))
    yield Finding(costs or "No label's recall has clearly fallen.", figures=examples)


def _checks(found: RepairFindings) -> Iterator[str]:
    control = next((each.gains for each in found.tried if each.remedy == CONTROL), None)
    if found.model and control and control.cues and found.remedy != CONTROL:
        yield (
            "As a control, the untouched rows were refitted too. The cues then change the label "
            f"in {percent(control.flips.after)} of the rows that chose the remedy."
        )
    if found.new_shortcuts:
        again = [word for cue in found.new_shortcuts for word in flag("--shortcut", cue.text)]
        yield (
            f"A fresh audit of the new model finds another shortcut: {_listed(found.new_shortcuts)}"
            f". If you agree, repair again with {shlex.join([*again, '--force'])}."
        )
    elif found.new_shortcuts is not None:
        unjudged = ", though it had no judge" * bool(found.unjudged_because)
        yield f"A fresh audit of the new model finds no new clear shortcut{unjudged}."


def _rows(found: RepairFindings) -> str:
    rows = found.rows
    text = f"The audit{' and the choice' * bool(found.tried)} used {counted(rows.choosing, 'row')}"
    text += f", and the proof {rows.proving:,} others." if found.proof or found.command else "."
    for count, noun, why in (
        (rows.in_training, "row", "that the training data has too"),
        (rows.unusable, "row", "without a label or a usable text"),
        (rows.unlabelled_training, "training row", "without a label"),
    ):
        text += f" It left out {counted(count, noun)} {why}." * bool(count)
    return text


def _example(shown: Shown) -> str:
    change = f"With {quote(shown.put_in, 40)} put in" if shown.put_in else "As it is"
    change = f"Without {quote(shown.taken_out, 40)}" if shown.taken_out else change
    return (
        f"Row {shown.index}, {quote(shown.text, 90)}, is {shown.gold}. {change}, your model says "
        f"{shown.before} and the new one {shown.after}."
    )


def _label(found: RepairFindings) -> str | None:
    """The one that a term for a group, or else the strongest cue, raises false alarms for."""
    cue = max(found.cues, key=lambda x: (x.basis == "identity", x.strength), default=None)
    return cue.label if cue else None


def _listed(cues: Sequence[CueFinding]) -> str:
    more = len(cues[_MOST_NAMED:])
    return ", ".join(map(short_name, cues[:_MOST_NAMED])) + f" and {more} more" * bool(more)
