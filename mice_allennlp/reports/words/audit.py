"""An audit's answer."""

from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from mice_allennlp.findings.audit import AuditFindings, Confusion, Scope
from mice_allennlp.findings.finding import Measure
from mice_allennlp.findings.wording import counted, quote, share
from mice_allennlp.reports.words import cues
from mice_allennlp.reports.words.finding import Finding, view_of
from mice_allennlp.reports.words.probes import unmatched

_MOST_CONFUSIONS, _SURE = 3, 0.5


def with_label_names(audit: AuditFindings, name: Callable[[str], str]) -> AuditFindings:
    """A multiple-choice label is only an index, which means nothing in a sentence."""

    def named(counts: Mapping[str, int]) -> dict[str, int]:
        return {name(label): count for label, count in counts.items()}

    sizes = audit.tested.train_rows
    return replace(
        audit,
        cues=[
            replace(
                cue,
                label=name(cue.label),
                gold_rows=named(cue.gold_rows),
                train_rows=cue.train_rows and named(cue.train_rows),
            )
            for cue in audit.cues
        ],
        confusions=[
            replace(each, gold=name(each.gold), predicted=name(each.predicted))
            for each in audit.confusions
        ],
        tested=replace(audit.tested, train_rows=sizes and named(sizes)),
    )


def headline(audit: AuditFindings) -> str:
    tested = audit.tested
    if tested.replayed:
        return cues.outcomes(audit)
    worst = cues.worst(audit)
    if not tested.labelled:
        return f"{worst} None of the {counted(tested.rows, 'row')} has a gold label."
    wrong = f"The model is wrong on {share(tested.errors, tested.labelled, 'labelled row')}"
    wrong += f", of {tested.rows:,} in all." if tested.rows > tested.labelled else "."
    if not audit.confusions:
        return f"{worst} {wrong}"
    pair = audit.confusions[0]
    errors = share(pair.rows, sum(each.rows for each in audit.confusions), "error")
    confused = f"The most confused pair is {pair.gold} taken for {pair.predicted}, in {errors}."
    return f"{worst} {confused} {wrong}"


def findings(audit: AuditFindings) -> Iterator[Finding]:
    yield from (_measure(each) for each in audit.measures if each.rate)
    yield from cues.findings(audit)
    yield from _confusions(audit)
    if audit.doubtful:
        yield _doubtful(audit)
    yield from (_measure(each) for each in audit.measures if not each.rate)
    yield from map(unmatched, audit.tested.unmatched)
    yield from _gaps(audit.tested)


def method(audit: AuditFindings) -> str:
    tested = audit.tested
    training = " and the training data" if tested.train_rows else ""
    return (
        f"{counted(tested.suggesting_rows, 'row')}{training} suggested "
        f"{counted(tested.candidates, 'cue')}. Alone or in families, {tested.cues:,} went on to a "
        f"test on {counted(tested.testing_rows, 'other row')}: taken out where they stand, and put "
        "in where they do not. A “likely” range is a 95% interval, which allows for rare large "
        "moves. "
        "Whether a cue is a reason or a shortcut is mostly a model's opinion, so read its examples."
    )


def _confusions(audit: AuditFindings) -> Iterator[Finding]:
    names = {cue.text: cues.short_name(cue) for cue in audit.cues}
    sizes = {each.label: each.rows for each in audit.labels}
    told = [_confusion(each, names, sizes.get(each.gold)) for each in audit.confusions]
    yield from told[:_MOST_CONFUSIONS]
    if smaller := told[_MOST_CONFUSIONS:]:
        counts = [each.rows for each in audit.confusions]
        errors = share(sum(counts[_MOST_CONFUSIONS:]), sum(counts), "error")
        pairs = counted(len(smaller), "other pair")
        yield Finding(f"Between {pairs} of labels, it makes {errors}.", folded=smaller)


def _confusion(confusion: Confusion, names: Mapping[str, str], size: int | None) -> Finding:
    rows = share(confusion.rows, size, "row") if size else counted(confusion.rows, "row")
    text = f"The model says {confusion.predicted} for {rows} whose gold label is {confusion.gold}. "
    if blamed := [names.get(cue, quote(cue)) for cue in confusion.cues]:
        errors = share(confusion.fixed, confusion.tried, "such error")
        named = " or ".join(blamed[:2] + ["a lesser cue"] * (len(blamed) > 2))
        text += f"Taking out {named} fixes {errors}."
    else:
        text += "No cue that was tested is to blame."
    if (kept := len(confusion.lines)) < confusion.rows:
        text += f" An earlier release kept {kept} of these rows. Audit with --force for them all."
    return Finding(text, view_of(confusion))


def _doubtful(audit: AuditFindings) -> Finding:
    doubts = audit.doubtful
    rows = sum(1 + len(each.copies) for each in doubts)
    sure = sum(1 + len(each.copies) for each in doubts if each.score is None or each.score > _SURE)
    errors = share(sure, sum(each.rows for each in audit.confusions), "error")
    told = ", and tells copies once" * (rows > len(doubts))
    every = replace(doubts[0], records=(doubts[0].records[0], doubts[-1].records[1]))
    every.examples = [each.records[0] for each in doubts[:3]]
    text = f"The model is sure of its answer in {errors}, with no shortcut to explain it."
    if doubts[0].score is not None:
        text += f" doubtful.csv ranks {counted(rows, 'row')} whose gold label may be wrong{told}."
    return Finding(text, view_of(every))


def _gaps(tested: Scope) -> Iterator[Finding]:
    if tested.in_training and not tested.replayed:
        rows = share(tested.in_training, tested.rows, "audited row")
        yield Finding(f"The training data holds {rows}, which flatters the model's accuracy.")
    if tested.failed:
        rows = share(tested.failed, tested.rows, "row")
        causes = [Finding(line) for line in tested.causes]
        yield Finding(f"The audit lacks {rows}, on which the model failed.", details=causes)
    if tested.failed_edits:
        yield Finding(
            f"The model failed on {tested.failed_edits:,} of {tested.predictor_calls:,} texts once "
            f"they were edited, so a cue may be missed: {tested.edit_failure}",
            is_alarming=True,
        )
    if tested.skipped:
        rows = share(tested.skipped, tested.rows, "row")
        yield Finding(f"It skipped {rows}, as empty or too long.")


def _measure(measure: Measure) -> Finding:
    return Finding(
        measure.sentence(),
        view_of(measure),
        command=measure.command,
        is_alarming=measure.is_finding,
        is_brief=not measure.is_finding,
    )
